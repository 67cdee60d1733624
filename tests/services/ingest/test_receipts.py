from services.bus.wire import Message
from services.ingest.admission import RECEIPTS, Admission
from tests.clock import FakeClock


def test_a_repeat_is_known_among_the_last_readings_and_no_further_back():
    admission = Admission("home", {}, FakeClock())

    def is_new(number):
        return bool(admission.admit("hall", Message("", b'{"state": "ON", "id": %d}' % number), ["hall"], ()))

    assert all(map(is_new, range(RECEIPTS + 1)))
    assert not any(map(is_new, range(1, RECEIPTS + 1)))
    assert is_new(0)
