from hostcam.packets import Console, Link, Loss, Video
from hostcam.session.queue import PacketQueue


def drained(queue):
    queue.close()
    return [packet for batch in iter(queue.take, None) for packet in batch]


def test_pictures_are_dropped_before_console_bytes_and_counted():
    queue = PacketQueue(100_000)
    for t in range(100):
        queue.put(Video(t, bytes(10_000)))
        queue.put(Console(t, b"x"))
    packets = drained(queue)
    kept = sum(isinstance(packet, Video) for packet in packets)
    assert sum(isinstance(packet, Console) for packet in packets) >= 90
    assert kept < 10
    assert sum(p.count for p in packets if isinstance(p, Loss) and p.what == "video") == 100 - kept


def test_a_gap_in_the_console_is_marked_where_it_is():
    queue = PacketQueue(800_000)
    for t in range(3):
        queue.put(Console(t, bytes(600_000)))
    queue.take(600_000)
    queue.put(Console(3, b"after"))
    assert drained(queue)[-2:] == [Loss(2, "console"), Console(3, b"after")]


def test_a_link_change_gets_through_a_full_queue():
    queue, change = PacketQueue(10_000), Link(1, "console", "down", "port")
    for _ in range(20):
        queue.put(Console(0, bytes(1000)))
    queue.put(change)
    assert drained(queue)[-2:] == [Loss(0, "console", 11), change]
