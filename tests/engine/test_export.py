import numpy as np

from fogwalk import Run
from fogwalk.engine.export import export_tables


def test_an_agent_with_no_table_exports_its_weights(tmp_path):
    run = Run("t-maze", "recurrent", params={"units": 3})
    export_tables(run, tmp_path / "all.npz")
    assert np.load(tmp_path / "all.npz")["array__network.from_memory.values"].shape == (3, 6)
    export_tables(run, tmp_path / "tables.csv")
    assert "Export an .npz" in run.notices[-1]
