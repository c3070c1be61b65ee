import pickle

from field_test.records.scorecard import Fault, Reason

FAULT = Fault(reason=Reason.SETUP, detail="no room")


def sent(record):
    return pickle.loads(pickle.dumps(record))


def test_a_record_arrives_from_a_worker_as_it_was():
    assert sent(FAULT) == FAULT
    assert sent(FAULT).model_fields_set == {"reason", "detail"}


def test_records_from_workers_share_their_field_names():
    for one, other in zip(vars(sent(FAULT)), vars(sent(FAULT)), strict=True):
        assert one is other
