import errno

import pytest

from field_test.store.disk import writing


def message_of(path, number):
    with pytest.raises(OSError) as caught, writing(path):
        raise OSError(number, "as the system said")
    return f"{caught.value.filename}: {caught.value.strerror}"


def test_a_full_disk_names_the_file_and_the_run_to_resume(tmp_path):
    (tmp_path / "run.json").touch()
    message = message_of(tmp_path / "cell/stdout.log", errno.ENOSPC)
    assert message.startswith(f"{tmp_path}/cell/stdout.log: No space left")
    assert f"--resume {tmp_path}`" in message


def test_before_there_is_a_run_it_offers_another_folder(tmp_path):
    assert "--results" in message_of(tmp_path / "run.json", errno.EDQUOT)


def test_another_error_is_left_alone(tmp_path):
    assert message_of(tmp_path, errno.EIO) == "None: as the system said"
