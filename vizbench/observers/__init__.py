"""Whatever looks at pictures and answers. Any other name is taken for one of timm's."""

BUILT_IN = {
    "glance": "glance:glance",
    "scrutiny": "networks:SCRUTINY",
    "small-cnn": "networks:SMALL_CNN",
    "small-vit": "networks:SMALL_VIT",
    "lenet": "networks:LENET",
    "vlm": "vlm:TransformersModel",
    "api": "api:ServedModel",
}
