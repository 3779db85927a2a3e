"""What a running Rosemary uses, read from its processes and its metrics."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families


def measure_memory(processes):
    """Return the megabytes of PSS that each process would have with nothing else on the machine.

    The kernel's own figure falls whenever another program maps the same libraries. So a file's
    pages are counted in full here, once, and split between the processes that map them.
    """
    own, mapped = Counter(), {}
    for process in processes:
        resident = Counter()
        for region in process.memory_maps(grouped=False):
            if region.path.startswith("/"):
                resident[region.path] += region.rss - region.anonymous
        for path, size in resident.items():
            mapped.setdefault(path, Counter())[process] = size
        rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text().split()
        own[process] = 1024 * int(rollup[rollup.index("Pss_Anon:") + 1])
    for sizes in mapped.values():
        for process, size in sizes.items():
            own[process] += max(sizes.values()) * size / max(sizes.total(), 1)
    return {process: size / 2**20 for process, size in own.items()}


def measure_cpu(process):
    """Return the seconds that a process, and its children that have ended, have used."""
    return sum(process.cpu_times()[:4])


def measure_resources(process):
    """Return what a process and all under it use. Memory counts each shared page once."""
    used = Counter()
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            used["mb"] += each.memory_full_info().pss / 2**20
            used["threads"] += each.num_threads()
            used["descriptors"] += each.num_fds()
            used["cpu_seconds"] += measure_cpu(each)
    return used


def read_metrics(server, token):
    return Counter(
        {
            " ".join([sample.name.removeprefix("rosemary_"), *sample.labels.values()]): sample.value
            for family in text_string_to_metric_families(server.request("/metrics", token).text)
            for sample in family.samples
        }
    )
