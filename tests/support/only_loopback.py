"""A script for a new network namespace: it brings loopback up, and becomes the command that follows."""

import fcntl
import os
import socket
import struct
import sys

if __name__ == "__main__":
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to go on where there is a network")
    with socket.socket() as handle:
        fcntl.ioctl(handle, 0x8914, struct.pack("16sH14x", b"lo", 0x1))  # SIOCSIFFLAGS, IFF_UP
    os.execv(sys.argv[1], sys.argv[1:])
