import pytest

from hostcam.sources.identity import BOARD, BOOTLOADERS, Follower, UsbDevice
from hostcam.sources.ports import Port


def board(number, location):
    return UsbDevice(BOARD, number, location)


def test_a_unique_serial_number_is_followed_to_another_socket():
    moved = board("A", "1-4")
    assert Follower(board("A", "1-1")).find([board("B", "1-1"), moved]) == moved


def test_a_shared_serial_number_is_followed_by_socket_alone():
    follower = Follower(board("N6VND001", "1-1"))
    assert follower.find([board("N6VND001", "1-2")]) is None
    assert follower.find([board("CHIP", "1-1")]) == board("CHIP", "1-1")


def test_a_twin_that_was_once_seen_is_never_taken():
    follower = Follower(board("A", "1-1"))
    follower.find([board("A", "1-1"), board("A", "1-2")])
    assert follower.find([board("A", "1-2")]) is None


def test_the_bootloader_is_not_the_board():
    assert Follower(board("A", "1-1")).find([UsbDevice(BOOTLOADERS[0], "A", "1-1")]) is None


@pytest.mark.parametrize(
    ("ids", "interface", "is_bootloader"),
    [
        ((0x1209, 0x8008), "1", False),
        ((0x1209, 0x8009), "0", True),
        ((0xCAFE, 0x4013), "1", False),
        ((0xCAFE, 0x4013), "0", True),
        ((0xCAFE, 0x4014), "0", True),
    ],
)
def test_every_bootloader_is_known(ids, interface, is_bootloader):
    port = Port("/dev/ttyACM0", UsbDevice(ids, "A", "1-1"), interface, "")
    assert (port.is_bootloader, port.is_board) == (is_bootloader, not is_bootloader)
