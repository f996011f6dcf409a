"""A build that is killed, runs out of disk or loses a worker gives the bytes of one that was left alone."""

import errno
import multiprocessing
import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster

from bench.generator import Release
from support.graphs import command, files_in
from support.workers import DieOnce
from wholinks_build import build_site
from wholinks_build.work.stages import Stages


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    Release(4000, 60_000).write(folder / "release", parts=6)
    with pytest.MonkeyPatch.context() as patch:
        stages = watch_stages(patch)
        build_site(folder / "release", folder / "site", top=50)
    return folder / "release", files_in(folder / "site"), stages


def watch_stages(patch, after=lambda count: None):
    """The stages that run. `after` is called when one has written its files and is not yet marked as finished."""
    run, ran = Stages.run, []

    def watched(self, name, stage):
        def running(folder):
            result = stage(folder)
            ran.append(f"{self.folder.name}/{name}")
            after(len(ran))
            return result

        return run(self, name, running)

    patch.setattr(Stages, "run", watched)
    return ran


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_build_killed_in_each_stage_goes_on_from_there(plain, tmp_path):
    release, expected, stages = plain
    assert len(stages) > 20
    for fatal in range(1, len(stages) + 1):
        site = tmp_path / str(fatal)

        def killed(site=site, fatal=fatal):
            watch_stages(pytest.MonkeyPatch(), lambda count: count == fatal and os.kill(os.getpid(), signal.SIGKILL))
            build_site(release, site, top=50)

        process = multiprocessing.get_context("fork").Process(target=killed)
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        with pytest.MonkeyPatch.context() as patch:
            ran = watch_stages(patch)
            build_site(release, site, top=50, jobs=1)
        assert ran == stages[fatal - 1 :]
        assert files_in(site) == expected
    assert not list(tmp_path.glob(".*"))


def test_a_full_disk_keeps_the_finished_stages_and_other_input_does_not_use_them(plain, tmp_path):
    release, expected, stages = plain

    data = {name: content for name, content in expected.items() if name.startswith("data/")}

    def fill(count):
        if count == 6:
            raise OSError(errno.ENOSPC, "No space left on device")

    for options, expected_stages in [({"top": 50}, stages[5:]), ({"top": 50, "rank_by": "harmonic"}, stages)]:
        site = tmp_path / str(len(options))
        with pytest.MonkeyPatch.context() as patch:
            watch_stages(patch, fill)
            with pytest.raises(OSError, match="No space"):
                build_site(release, site, top=50)
        with pytest.MonkeyPatch.context() as patch:
            ran = watch_stages(patch)
            build_site(release, site, **options)
        assert (ran, files_in(site, "data/**/*")) == (expected_stages, data)


def test_a_cluster_that_loses_a_worker(plain, tmp_path):
    release, expected, _ = plain
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, local_directory=tmp_path
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        client.register_plugin(DieOnce(tmp_path / "died"))
        arguments = command(
            "build",
            os.path.relpath(release, tmp_path),
            "-o",
            "site",
            "--top",
            50,
            "--scheduler",
            cluster.scheduler_address,
        )
        subprocess.run(arguments, cwd=tmp_path, check=True)
    assert (tmp_path / "died").exists()
    assert files_in(tmp_path / "site") == expected


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="only Linux tells mapped files from memory")
def test_a_hub_stays_within_the_memory_budget(tmp_path):
    hosts = 3_000_000
    (tmp_path / "release").mkdir()
    (tmp_path / "release/cc-main-hub-host-vertices.txt").write_text(
        "".join(f"{n}\texample.h{n:07}\n" for n in range(hosts))
    )
    (tmp_path / "release/cc-main-hub-host-edges.txt").write_text("".join(f"{n}\t0\n0\t{n}\n" for n in range(1, hosts)))
    process = psutil.Popen(command("build", tmp_path / "release", "-o", tmp_path / "site", "--memory", "400MB"))
    peak = 0
    while process.poll() is None:
        memory = process.memory_info()
        peak = max(peak, memory.rss - memory.shared)
        time.sleep(0.005)
    assert process.returncode == 0
    assert 50_000_000 < peak <= 400_000_000
