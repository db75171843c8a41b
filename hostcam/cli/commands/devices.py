from typing import TYPE_CHECKING, Any

import click

from hostcam.cli import options

if TYPE_CHECKING:
    from hostcam.sources.inventory import Attached

_STATES = {"running": "Neuro N6, running", "bootloader": "Neuro N6, in its bootloader", None: ""}


@click.command("devices")
@options.as_json
def command(as_json: bool) -> None:
    """Boards, ports and cameras, grouped by USB device.

    \b
    Example:
      hostcam devices
    """
    import json

    from hostcam.render.text import printable
    from hostcam.sources.inventory import attached_devices

    devices = attached_devices()
    if as_json:
        click.echo(json.dumps({"devices": list(map(_as_json, devices))}))
        return
    for device in devices:
        click.echo("\n".join(map(printable, _as_lines(device))))
    if not any(device.state for device in devices):
        click.echo("No Neuro N6 is attached. Check that the cable carries data.")


def _as_json(device: "Attached") -> dict[str, Any]:
    usb = device.usb
    identity = {"location": usb and usb.location, "serial_number": usb and usb.serial_number}
    return vars(device) | {"usb": usb and usb.label} | identity


def _as_lines(device: "Attached") -> list[str]:
    heading = ["Not on USB", device.product]
    if usb := device.usb:
        number = f"serial {usb.serial_number}" if usb.serial_number else ""
        heading = [f"USB {usb.location or '?'}", usb.label, device.product, number]
    lines = ["  ".join(filter(None, [*heading, _STATES[device.state]]))]
    lines += [f"  port    {port}" for port in device.ports]
    lines += [f"  camera  {camera}" for camera in device.cameras]
    return [*lines, "  stream  --video usb"] if device.stream else lines
