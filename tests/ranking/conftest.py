import pytest

from support.matrices import save_links
from wholinks_build.csr.files import Csr
from wholinks_build.ranking.sweeps import open_graph
from wholinks_build.work.workers import start_workers


@pytest.fixture(scope="session")
def rank(tmp_path_factory):
    """Apply a ranking to a SciPy matrix."""

    def run(ranking, matrix, *arguments, **options):
        folder = save_links(matrix, tmp_path_factory.mktemp("links"))
        with (
            start_workers(jobs=2) as workers,
            open_graph(Csr.open(folder, "out"), Csr.open(folder, "in"), workers, folder) as graph,
        ):
            return ranking(graph, *arguments, **options)

    return run
