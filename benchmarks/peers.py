"""Times a peer on one GEMM or network, and prints JSON. It runs in the peers' own environment."""

import contextlib
import json
import sys
import tempfile
import time
from pathlib import Path

SCALESIM_CONFIG = """
[general]
run_name = run
[run_presets]
InterfaceBandwidth = CALC
UseRamulatorTrace = False
[architecture_presets]
ArrayHeight = 16
ArrayWidth = 16
IfmapSramSzkB = 256
FilterSramSzkB = 256
OfmapSramSzkB = 256
IfmapOffset = 0
FilterOffset = 10000000
OfmapOffset = 20000000
Dataflow = os
ReadRequestBuffer = 32
WriteRequestBuffer = 32
[layout]
IfmapCustomLayout = False
FilterCustomLayout = False
IfmapSRAMBankBandwidth = 10
IfmapSRAMBankNum = 10
IfmapSRAMBankPort = 2
FilterSRAMBankBandwidth = 10
FilterSRAMBankNum = 10
FilterSRAMBankPort = 2
[sparsity]
SparsitySupport = false
"""


def scalesim(m, k, n):
    """A 16×16 output-stationary array, with its trace files turned off."""
    from scalesim.scale_sim import scalesim

    Path("array.cfg").write_text(SCALESIM_CONFIG)
    Path("gemm.csv").write_text(f"Layer,M,N,K,\ngemm,{m},{n},{k},\n")
    Path("layout.csv").write_text("Layer,\ngemm," + "1," * 20 + "\n")
    simulator = scalesim(True, False, "array.cfg", "gemm.csv", "layout.csv", input_type_gemm=True)
    start = time.perf_counter()
    simulator.run_scale()
    return {"seconds": time.perf_counter() - start}


def zigzag(m, k, n):
    """Its own GEMM accelerator and default search, counting the mappings that it costs."""
    import zigzag
    from zigzag.api import get_hardware_performance_zigzag
    from zigzag.cost_model.cost_model import CostModelEvaluation

    mappings, run = [], CostModelEvaluation.run
    CostModelEvaluation.run = lambda self: (mappings.append(None), run(self))[1]
    layer = {
        "id": 0,
        "operator_type": "Gemm",
        "equation": "O[m][n]+=I[m][k]*W[k][n]",
        "loop_dims": ["M", "K", "N"],
        "loop_sizes": [m, k, n],
        "operand_precision": {"I": 8, "W": 8, "O": 32, "O_final": 32},
        "operand_source": {"I": 0, "W": 0},
    }
    Path("gemm.yaml").write_text(json.dumps([layer]))
    mapping = {
        "name": "default",
        "spatial_mapping": {"D1": ["M, 8"], "D2": ["N, 8"], "D3": ["K, 8"]},
        "memory_operand_links": {"O": "O", "W": "I2", "I": "I1"},
    }
    Path("mapping.yaml").write_text(json.dumps([mapping]))
    files = (str(Path(zigzag.__file__).parent / "inputs/hardware/gemm_l1_l3.yaml"), "mapping.yaml")
    start = time.perf_counter()
    get_hardware_performance_zigzag("gemm.yaml", *files, loma_show_progress_bar=False)
    return {"seconds": time.perf_counter() - start, "mappings": len(mappings)}


def zigzag_resnet18():
    """Its own ResNet-18 on its own TPU-like accelerator, with its default search."""
    import zigzag
    from zigzag.api import get_hardware_performance_zigzag

    inputs = Path(zigzag.__file__).parent / "inputs"
    files = ("workload/resnet18.onnx", "hardware/tpu_like.yaml", "mapping/tpu_like.yaml")
    start, cpu = time.perf_counter(), time.process_time()
    get_hardware_performance_zigzag(*(str(inputs / f) for f in files), loma_show_progress_bar=False)
    return {"seconds": time.perf_counter() - start, "cpu_seconds": time.process_time() - cpu}


if __name__ == "__main__":
    peer = {"scalesim": scalesim, "zigzag": zigzag, "resnet18": zigzag_resnet18}[sys.argv[1]]
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(sys.stderr),
    ):
        figures = peer(*map(int, sys.argv[2:]))
    print(json.dumps(figures))
