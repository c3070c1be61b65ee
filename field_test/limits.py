"""Every limit on input, each well above real use. docs/config.md lists them."""

MB = 1024 * 1024

TEXT_FILE = 8 * MB  # a config, prompt or persona
ARCHIVE = 512 * MB
UNPACKED = 2048 * MB
ARCHIVE_FILES = 200_000
CHECKED_FILE = 32 * MB
KEPT_FILE = 256 * MB
KEPT_PROJECT = 2048 * MB
DIFFED_FILE = 1 * MB
REQUEST_BODY = 8 * MB
REQUEST_LOG = 32 * MB
LOG_HEAD = 8 * MB
LOG_TAIL = 2 * MB
SEARCHED_OUTPUT = 1024 * MB
EVENT_LINE = 8 * MB
MESSAGE = 256 * 1024  # one message or tool result in a trajectory
CHECK_SECONDS = 60  # for a check that runs no command
ATTEMPTS = 100_000
JOBS = 256
SECONDS = 7 * 24 * 3600


def size(count: int) -> str:
    return f"{count / MB:.0f} MB" if count >= MB else f"{count} bytes"
