"""How instances are drawn."""

BUILT_IN = {
    "node-link": "node_link:node_link",
    "matrix": "matrix:matrix",
    "grid": "grid:grid",
    "bars-adjacent": "charts:bars_adjacent",
    "stacked-aligned": "charts:stacked_aligned",
    "bars-separated": "charts:bars_separated",
    "stacked-unaligned": "charts:stacked_unaligned",
    "stacked-same-bar": "charts:stacked_same_bar",
    "pie": "radial:pie",
    "donut": "radial:donut",
    "points": "points:points",
    "bars": "bars_and_lines:bars",
    "lines": "bars_and_lines:lines",
    "areas": "bars_and_lines:areas",
    "parallel": "parallel:parallel",
    "radar": "radial:radar",
}
