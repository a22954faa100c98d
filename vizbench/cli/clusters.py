"""The `clusters` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vizbench.cli.output import AsJson, emit


def clusters(
    graph_file: Annotated[
        str,
        Argument(
            help="GraphML, GEXF, GML, Pajek, node-link JSON or an edge table. "
            "Add :positions=TABLE for a layout kept in another file."
        ),
    ],
    out: Annotated[Path, Option(help="Folder for the map and the tables.")],
    clique_size: Annotated[int, Option(help="The k of clique percolation.")] = 7,
    method: Annotated[str, Option(help="percolation, leiden or louvain.")] = "percolation",
    layout: Annotated[
        str | None,
        Option(help="file, linlog or forceatlas2.", show_default="the file's own, else linlog"),
    ] = None,
    max_size: Annotated[
        int | None,
        Option(
            help="Leiden splits percolation clusters with more nodes.",
            show_default="a tenth of the nodes, at least 50",
        ),
    ] = None,
    min_size: Annotated[
        int | None,
        Option(
            help="Fewest nodes in a cluster or a visual group.",
            show_default="the clique size, from 3 to 15; 5 for leiden and louvain",
        ),
    ] = None,
    resolution: Annotated[float, Option(help="Higher gives Leiden and Louvain more parts.")] = 1.0,
    compactness: Annotated[
        float, Option(help="Least dimension of a compact group: 1 is a line, 2 an area.")
    ] = 1.3,
    overlap: Annotated[
        float, Option(help="Jaccard index above which a group shows a cluster.")
    ] = 0.5,
    seed: Annotated[int, Option(help="Seed of the layout, Leiden and Louvain.")] = 0,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a result for another graph or other options.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Tell which clusters a network map hides."""
    from vizbench.cluster_maps.verb import clusters as find_clusters

    report = find_clusters(
        graph_file,
        out=out,
        clique_size=clique_size,
        method=method,
        layout=layout,
        max_size=max_size,
        min_size=min_size,
        resolution=resolution,
        compactness=compactness,
        overlap=overlap,
        seed=seed,
        overwrite=overwrite,
    )
    emit(as_json, report.as_dict(), str(report))
