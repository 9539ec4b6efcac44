"""Reads files under real limits of the operating system, each time in a process of its own."""

import os
import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import psutil

from agenticvision.core.errors import SampleError
from agenticvision.vision.images import load_image
from agenticvision.vision.pdf import draw_page
from agenticvision.vision.video import Video

NOBODY = 65534


def cause_of(path):
    """Reads all of a file, and returns why that failed, or None."""
    try:
        if path.suffix == ".pdf":
            draw_page(path, 1)
        elif path.suffix in (".mp4", ".mkv", ".dav", ".r3d"):
            list(Video.open(path).frames(1))
        else:
            load_image(path)
    except SampleError as error:
        return error.cause
    return None


def in_a_fork(function, *arguments):
    with ProcessPoolExecutor(1, get_context("fork")) as child:
        return child.submit(function, *arguments).result()


def without_privileges(path):
    if os.getuid() == 0:
        os.setuid(NOBODY)
    return cause_of(path)


def without_file_handles(path):
    return _under_limit(path, resource.RLIMIT_NOFILE, 0)


def with_little_memory(path, megabytes):
    in_use = psutil.Process().memory_info().data
    return _under_limit(path, resource.RLIMIT_DATA, in_use + megabytes * 2**20)


def _under_limit(path, kind, limit):
    usual_limit, hard_limit = resource.getrlimit(kind)
    resource.setrlimit(kind, (limit, hard_limit))
    try:
        return cause_of(path)
    finally:
        resource.setrlimit(kind, (usual_limit, hard_limit))
