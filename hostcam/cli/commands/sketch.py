import shutil
from pathlib import Path

import click
from click.core import ParameterSource

from hostcam import signals
from hostcam.cli import options as shared
from hostcam.cli.streams import tell
from hostcam.device import files
from hostcam.errors import HostcamError, UsageError
from hostcam.files import refuse_to_overwrite


@click.command("sketch")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--runtime",
    type=click.Choice(["neuro-n6", "nnom"], case_sensitive=False),
    default="neuro-n6",
    help="What runs the model. [neuro-n6]",
)
@click.option("--model", type=shared.FILE, help="A quantised .tflite or .onnx file.")
@click.option(
    "--aspect",
    type=click.Choice(list(files.ASPECTS), case_sensitive=False),
    default="stretch",
    help="How the frame is fitted to the model's input. [stretch]",
)
@click.option(
    "--camera",
    type=click.Choice(list(files.CAMERAS), case_sensitive=False),
    default="ov5640",
    help="The sensor and its carrier board. [ov5640]",
)
@click.option("--with-input", is_flag=True, help="Also send the exact pixels that the NPU saw.")
@shared.force
def command(
    folder: Path,
    runtime: str,
    model: Path | None,
    aspect: str,
    camera: str,
    with_input: bool,
    force: bool,
) -> None:
    """Write the board's side: code that sends whole tensors.

    For the Neuro N6, DIR gets an Arduino sketch, its one header and a copy of the model.
    For NNoM it gets one plain C header.

    \b
    Examples:
      hostcam sketch Detector --model yolov8n_int8.tflite --aspect letterbox
      hostcam sketch src --runtime nnom
    """
    if runtime == "nnom":
        _refuse_options("model", "aspect", "camera", "with_input")
        _write(folder, files.nnom(folder), force)
        tell("Include it, and call hostcam_send() after model_run(), as its first lines show.")
    elif model is None:
        raise UsageError("The sketch needs a model.", "Add --model FILE, a .tflite or .onnx file.")
    else:
        _write(folder, files.neuro_n6(folder, model, aspect, camera, with_input), force)
        tell("Upload it with the Arduino IDE, close its Serial Monitor, and run `hostcam monitor`.")


def _refuse_options(*names: str) -> None:
    for name in names:
        if click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT:
            raise UsageError(
                f"--{name.replace('_', '-')} is for the Neuro N6 only.",
                "Leave it out: the NNoM header sends whichever tensors your code hands it.",
            )


def _write(folder: Path, contents: files.Files, force: bool) -> None:
    for path in contents:
        if path.is_dir():
            raise HostcamError(f"{path} is a folder.", "Move it away, or choose another DIR.")
        refuse_to_overwrite(path, force)
    with signals.uninterrupted():
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in contents.items():
            path.unlink(missing_ok=True)  # a link is replaced, not written through
            if isinstance(content, Path):
                shutil.copyfile(content, path)
            else:
                path.write_text(content, encoding="utf-8")
    tell(*(f"Wrote {path}" for path in contents))
