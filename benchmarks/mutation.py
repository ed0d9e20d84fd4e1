"""Which single-token mutants of the RTL the exports' own testbenches and vectors notice.

A build for each mutant would take seconds. So each design is built once, by Verilator, with all of
its mutants: an expression becomes `mutant::id == 7 ? mutated : original`, and the environment sets
the id. A mutant that the parameters do not elaborate leaves no trace in the C++, and is skipped.
"""

import argparse
import os
import random
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

import dse
from dse.tools.compiler import built
from dse.tools.process import run

KERNELS = Path(dse.__file__).parent / "kernels"
FIRST_ID = 0x5EED0000  # so that the ids stand out in the C++
SELECTOR = b'package mutant; int id = $c32("atoi(getenv(\\"MUTANT\\"))"); endpackage\n'

SWAPS = {
    "&&": "||", "||": "&&", "==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">",
    "+": "-", "-": "+", "<<": ">>", ">>": "<<", ">>>": ">>", "&": "|", "|": "&", "^": "|",
    "!": "", "~": "", "'0": "'1", "'1": "'0", "1'b0": "1'b1", "1'b1": "1'b0",
}  # fmt: skip
TOKEN = re.compile(r"\d*'[bdh]?[\da-f]+|[$\w]+(?:::\w+|\.\w+)*|&&|\|\||[<>=!]=|>>>|<<|>>|\*\*|\S")
START = re.compile(r"(?P<condition>\bif \()|(?<![(,])\s\.\w+\s*\(|\s(?P<value><=|\|?=)\s")
STATIC = re.compile(r"//.*|localparam [^;]*(?=;)|\bfor \(.*?;.*?;|if \(.*: gen_\w+")


class Mutant(NamedTuple):
    file: str
    span: tuple[int, int]  # of the expression
    mutated: str
    description: str


def designs():
    def design(kernel, device, workload, interface="memory", memory=None, **params):
        spec = {"interface": interface, "memory": memory, "workload": workload}
        return dse.Problem(kernel=kernel, device=device, **spec).design(**params)

    def taps(*window):
        return {"taps": np.arange(1, np.prod(window) + 1).reshape(window).tolist()}

    def indexed(w, index):
        return (w[0, 2] + w[2, 0] + 3 * index[0] + index[1]) & 255

    sizes, tiles = {"m": 17, "k": 21, "n": 13}, {"tile_m": 7, "tile_k": 9, "tile_n": 10}
    array = {"rows": 3, "cols": 4, "bus_bits": 32, **tiles}
    scaled = {"output_stage": {"scale": 0.003, "relu": True}}
    yield design("gemm", "kv260", sizes, **array | {"rows": 5}, pack=2)
    yield design("gemm", "ecp5-85f", sizes | scaled, memory="ideal", **array, dataflow="ws")
    shifted = {"dtype": "uint16", "output_stage": {"shift": 19}}
    yield design("gemm", "pynq-z2", sizes | shifted, **array, dataflow="is", double_buffer=False)

    plane = {"shape": [9, 14], "rule": indexed, "boundary": ["reflect", "periodic"], "steps": 3}
    tiling = {"row_par": 2, "tile_rows": 3, "tile_cols": 8, "bus_bits": 32}
    yield design("stencil", "kv260", plane, par=3, chain=2, **tiling)
    solid = {"shape": [6, 7, 9], "rule": taps(3, 3, 3), "dtype": "int8"}
    edges = {"boundary": ["edge", "valid", {"constant": 3}]}
    yield design("stencil", "pynq-z2", solid | edges, memory="ideal", par=2, tap_par=14, **tiling)
    edges = {"boundary": ["periodic", "periodic", "periodic"], "shape": [3, 4, 7]}
    yield design("stencil", "kv260", solid | edges, "stream", par=2)
    edges = {"boundary": ["reflect", "periodic"], "shape": [6, 11], "rule": taps(5, 3)}
    yield design("stencil", "kv260", edges, "stream", par=3, tap_par=5)
    narrow = {"shape": [6, 4], "rule": taps(3, 1), "anchor": 0}
    yield design("stencil", "ice40-up5k", narrow, par=4, tile_rows=2, bus_bits=32)
    ring = {"shape": [3, 12], "rule": taps(1, 3), "boundary": "periodic"}
    yield design("stencil", "kv260", ring, par=4, tap_par=1, tile_cols=7, bus_bits=32)
    line = {
        "shape": [1200],
        "rule": taps(3),
        "boundary": "valid",
        "steps": 3,
        "out_dtype": "uint17",
    }
    yield design("stencil", "pynq-z2", line, par=3, chain=2, tile_cols=700, bus_bits=32)

    logits = {"rows": 9, "length": 23}
    yield design("softmax", "kv260", logits, lanes=3, normalize="online", partial_sums=3)
    yield design(
        "softmax",
        "kv260",
        logits,
        "stream",
        lanes=2,
        exp="taylor",
        normalize="online",
        partial_sums=2,
    )

    heads, array = {"heads": 3, "tokens": 7, "head_dim": 5}, {"rows": 3, "cols": 2, "bus_bits": 32}
    yield design("attention", "kv260", heads | {"head_dim": 11}, **array, head_par=2, lanes=5)
    scores = heads | {"output": "scores"}
    yield design("attention", "pynq-z2", scores, memory="ideal", **array, normalize="none")


def expressions(text):
    """The spans of conditions, of assigned values and of what ports are connected to."""
    end = text.find(";")  # of the module's header
    while start := START.search(text, end):
        depth = 0
        for end in range(start.end(), len(text)):
            depth += (text[end] == "(") - (text[end] == ")")
            if depth < 0 or text[end] == ";":
                break
        in_parameters = text.rfind("#(", 0, end) > max(text.rfind(m, 0, end) for m in (") i_", ";"))
        if not in_parameters:
            yield start.end(), end, bool(start["condition"])


def edits(expression, is_condition):
    """(start, end, replacement) for each mutant. Widths and indices stay as they are."""
    sizes = (
        r"\[[^][]*(\[[^][]*\][^][]*)*\]|(\$clog2)?\(([^()]|\([^()]*\))*\)(?=')|(?<=\{)[^{},]+(?=\{)"
    )
    tokens = list(TOKEN.finditer(re.sub(sizes, lambda m: "_" * len(m[0]), expression)))
    words = ["", *(token[0] for token in tokens), ""]
    for token, before, after in zip(tokens, words, words[2:], strict=False):
        word, is_name = token[0], re.match(r"[a-z]", token[0]) and after not in ("(", "'")
        if word in SWAPS:
            yield *token.span(), SWAPS[word]
        elif word.isdigit() and after != "'":
            yield *token.span(), str(int(word) + 1)
        elif is_name and {before, after} <= {"", "(", ")", "?", "!", "&&", "||"}:
            for joint, value in (("&&", 1), ("||", 0)):
                if joint in (before, after):
                    yield *token.span(), f"1'b{value ^ (before == '!')}"
        elif is_name and before in ("+", "-"):
            yield *token.span(), "1'b0"
    if is_condition and len(tokens) == 1:
        yield 0, len(expression), "1'b1"


def mutants(path):
    source = path.read_text()
    text = STATIC.sub(lambda match: " " * len(match[0]), source)
    for first, last, is_condition in expressions(text):
        original = text[first:last]
        if "unused" in text[text.rfind("\n", 0, first) : first]:
            continue
        for start, end, new in edits(original, is_condition):
            at = first + start
            before, after = (
                source[:at].rpartition("\n")[2],
                source[first + end :].partition("\n")[0],
            )
            line = f"{before}«{original[start:end]} → {new}»{after}".strip()
            place = f"{path.name}:{source.count(chr(10), 0, at) + 1}"
            mutated = original[:start] + new + original[end:]
            yield Mutant(path.name, (first, last), mutated, f"{place}: {line}")


def with_choices(source, chosen):
    """`chosen` has this file's mutants, by id."""
    for span in sorted({mutant.span for mutant in chosen.values()}, reverse=True):
        choices = "".join(
            f"mutant::id == {number} ? ({mutant.mutated}) : "
            for number, mutant in chosen.items()
            if mutant.span == span
        )
        source = f"{source[: span[0]]}{choices}({source[slice(*span)]}){source[span[1] :]}"
    return source


def simulator(folder, top, chosen):
    """The program, and the ids of the mutants that are in it."""
    files = {"mutant.sv": SELECTOR}
    for name in (folder / "rtl/files.f").read_text().split():
        own = {number: m for number, m in chosen.items() if m.file == Path(name).name}
        files[name] = with_choices((folder / name).read_text(), own).encode()
    options = "--cc --exe --build -Wno-fatal -Wno-lint --prefix Vdut -o ../program --output-split 0"
    flags = ["-CFLAGS", "-std=c++17", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0"]
    command = ["verilator", *options.split(), *flags, "--top-module", top, *files, "testbench.cpp"]
    files |= {path.name: path.read_bytes() for path in sorted(folder.glob("tb/*pp"))}
    program = built(files, command, lambda at: run("Verilator", command, at))
    code = program.read_bytes()
    return program, [number for number in chosen if number.to_bytes(4, "little") in code]


def passes(program, folder, number):
    cases = sorted(folder.glob("tb/vectors/*"))
    environment = os.environ | {"MUTANT": str(number)}
    return not subprocess.run([program, *cases], env=environment, capture_output=True).returncode


def verifies(folder, mutant):
    """By `dse verify` itself, with the one token changed in the file."""
    path, (first, last) = folder / "rtl" / mutant.file, mutant.span
    source = path.read_text()
    path.write_text(source[:first] + mutant.mutated + source[last:])
    try:
        return bool(dse.verify(folder))
    except dse.Mismatch:
        return False
    finally:
        path.write_text(source)


def main(count, seed, confirm):
    rng = random.Random(seed)
    every = [m for path in sorted(KERNELS.glob("*/rtl/*.sv")) for m in mutants(path)]
    chosen = dict(enumerate(rng.sample(every, min(count, len(every))), FIRST_ID))
    killed = {}
    for design in designs():
        with tempfile.TemporaryDirectory() as scratch:
            folder, kernel = design.export(scratch), design.task.kernel.name
            program, present = simulator(folder, f"{kernel}_top", chosen)
            assert passes(program, folder, 0), f"{design} fails with no mutant"
            alive = [number for number in present if not killed.get(number)]
            killed |= {number: not passes(program, folder, number) for number in alive}
            for number in rng.sample(alive, min(confirm, len(alive))):
                assert verifies(folder, chosen[number]) != killed[number], chosen[number]
        print(f"{design}: kills {sum(map(killed.get, alive))} of {len(alive)}", flush=True)
    print(*sorted(chosen[n].description for n in killed if not killed[n]), sep="\n")
    tried = Counter(chosen[number].file.partition("_")[0] for number in killed)
    for group, total in sorted(tried.items()):
        dead = sum(killed[n] for n in killed if chosen[n].file.startswith(group))
        print(f"{group}: {dead} of {total} killed")
    print(
        f"{len(chosen)} of {len(every)} mutants: {len(chosen) - len(killed)} not elaborated, "
        f"{sum(killed.values())} killed, {len(killed) - sum(killed.values())} survived"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=int, default=800)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--confirm", type=int, default=0, help="of each design's, by `dse verify`")
    arguments = parser.parse_args()
    main(arguments.mutants, arguments.seed, arguments.confirm)
