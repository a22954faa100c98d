"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

TaskName = Annotated[
    str,
    Argument(
        metavar="TASK",
        help="A name from `vizbench list tasks`, or FILE.py:task. Options follow a colon.",
    ),
]
DatasetName = Annotated[
    str, Argument(metavar="DATASET", help="A folder, owner/name@revision or official:TASK.")
]
Techniques = Annotated[
    list[str] | None,
    Option(
        "--technique",
        "-t",
        help="matrix, matrix:order=random, FILE.py:draw or images:FOLDER; ALIAS=SPEC names it. "
        "Repeat for more.",
        show_default="the task's",
    ),
]
Edition = Annotated[str | None, Option(help="standard or paper.", show_default="standard")]
Size = Annotated[
    int | None, Option(help="Instances in all splits together.", show_default="the task's")
]
Sizes = Annotated[
    str | None,
    Option(
        metavar="N",
        help="Instances in all splits together, or in each as TRAIN/VALIDATION/TEST.",
        show_default="the task's",
    ),
]
DataSeed = Annotated[int | None, Option(help="Seed of the instances.", show_default="0")]
Graphs = Annotated[
    list[str] | None,
    Option(
        "--graph",
        help="A graph file, a folder of them or a pattern such as 'nets/*.gml' to take the "
        "instances from. Repeat for more.",
    ),
]
Data = Annotated[
    str | None,
    Option(
        metavar="FILE",
        help="A CSV file to take a table task's instances from. Choose its columns as in "
        "cars.csv:value=mpg,other=weight,category=origin,time=year.",
    ),
]
Workers = Annotated[int | None, Option(help="Processes.", show_default="one per core")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler to send the work to.")
]
RecipeName = Annotated[str, Option(help="A name from `vizbench list recipes`.")]
Epochs = Annotated[int | None, Option(help="Passes over the data.", show_default="the recipe's")]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
Out = Annotated[Path, Option(help="Folder to write. Repeating a command resumes in it.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace results of other settings. Edited files are kept.")
]
