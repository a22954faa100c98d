import ast
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = [
    ["core"],
    ["execution"],
    ["files"],
    ["graphs"],
    ["tasks", "techniques"],
    ["store"],
    ["generation"],
    ["models"],
    ["training"],
    ["observers"],
    ["analysis"],
    ["reporting", "web"],
    ["pipeline"],
    ["cluster_maps", "experiments"],
    ["evaluate_metrics", "leaderboard", "reproduction", "sets", "study", "tracks"],
    ["cli"],
]
HEIGHTS = {package: height for height, layer in enumerate(LAYERS) for package in layer}


def imports():
    for file in (ROOT / "vizbench").glob("*/**/*.py"):
        package = file.relative_to(ROOT).parts[1]
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((file.name, package, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (
                    (file.name, package, [*node.module.split("."), a.name]) for a in node.names
                )


def test_imports_point_up_the_layers():
    against = [
        (package, file, target[1])
        for file, package, target in imports()
        if target[0] == "vizbench" and target[1:2] not in ([], [package])
        if HEIGHTS.get(target[1], -1) >= HEIGHTS[package]
    ]
    assert against == []


def test_no_verb_borrows_from_another():
    assert not [file for file, package, target in imports() if package == "pipeline" in target]


def test_four_packages_import_torch():
    importers = {package for _, package, target in imports() if target[0] in ("torch", "timm")}
    assert importers == {"models", "training", "observers", "sets"}


def test_a_wheel_would_hold_every_package_and_kind_of_file():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    files = [p for p in (ROOT / "vizbench").rglob("*.*") if "__pycache__" not in p.parts]
    packages = {".".join(p.parent.relative_to(ROOT).parts) for p in files if p.suffix == ".py"}
    assert packages | {"vizbench.model_cards"} == set(listed["packages"])
    kinds = {Path(pattern).suffix for pattern in listed["package-data"]["*"]}
    assert {path.suffix for path in files} <= kinds | {".py"}


@pytest.mark.parametrize(
    ("extra", "absent", "use"),
    [
        ("explore", "fastapi", "import vizbench.web.app"),
        ("evaluate", "evaluate", "vizbench.metric_path('mae')"),
        ("cluster", "distributed", "vizbench.generate('outliers', out='x', scheduler='nowhere')"),
    ],
)
def test_a_missing_extra_names_its_install_command(extra, absent, use, tmp_path):
    code = f"import sys, vizbench; sys.modules[{absent!r}] = None; {use}"
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, cwd=tmp_path)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = " ".join(f'"{name}"' for name in project["optional-dependencies"][extra])
    assert ended.stderr.decode().strip().endswith(f"pip install {needed}")
