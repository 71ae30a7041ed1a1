"""Prints the ABI of a build's shared libraries, one fact a line, or compares it with a record.

Layouts and signatures are the compiler's own, read from the debugging information of a probe that
includes every public header.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

Facts = dict[str, str]

HEADING = "# The public ABI on 64-bit Linux. `make abi` rewrites this: see docs/c-api.md."
ENTRY = re.compile(r" <(\d+)><(\w+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)")
ATTRIBUTE = re.compile(r" +<\w+> +DW_AT_(\w+) *: (?:\(.*\): )?(.*)")


@dataclass
class Entry:
    """A type, member or variable in the debugging information."""

    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Entry"] = field(default_factory=list)
    type: "Entry | None" = None

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")

    def number(self, attribute: str) -> int:
        return int(self.attributes[attribute], 0)

    def lengths(self) -> list[int]:
        return [
            side.number("count") if "count" in side.attributes else side.number("upper_bound") + 1
            for side in self.children
        ]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def read_entries(probe: Path) -> list[Entry]:
    by_offset: dict[int, Entry] = {}
    parents: list[Entry] = []
    for line in output_of("env", "LC_ALL=C", "readelf", "--debug-dump=info", probe).splitlines():
        if match := ENTRY.match(line):
            by_offset[int(match[2], 16)] = entry = Entry(match[3])
            parents[int(match[1]) :] = [entry]
            if len(parents) > 1:
                parents[-2].children.append(entry)
        elif match := ATTRIBUTE.match(line):
            parents[-1].attributes[match[1]] = match[2].strip()
    for entry in by_offset.values():
        if "type" in entry.attributes:
            entry.type = by_offset[int(entry.attributes["type"].strip("<>"), 16)]
    return list(by_offset.values())


def spell(entry: Entry | None) -> str:
    """The type, with each qualifier after what it qualifies."""
    match entry:
        case None:
            return "void"
        case Entry("pointer_type"):
            return f"{spell(entry.type)} *"
        case Entry("const_type"):
            return f"{spell(entry.type)} const"
        case Entry("array_type"):
            return spell(entry.type) + "".join(f"[{length}]" for length in entry.lengths())
        case Entry("subroutine_type"):
            parameters = ", ".join(spell(parameter.type) for parameter in entry.children)
            return f"{spell(entry.type)} ({parameters})"
    return entry.name or sys.exit(f"The public headers hold a {entry.tag} that cannot be recorded")


def size_of(entry: Entry | None) -> int:
    assert entry is not None
    if entry.tag == "pointer_type":
        return 8
    size = entry.number("byte_size") if "byte_size" in entry.attributes else size_of(entry.type)
    for length in entry.lengths() if entry.tag == "array_type" else []:
        size *= length
    return size


def type_facts(entry: Entry) -> Iterator[tuple[str, str]]:
    if entry.tag in ("structure_type", "union_type") and entry.children:
        yield f"struct {entry.name}", str(entry.number("byte_size"))
        for member in entry.children:
            offset = int(member.attributes.get("data_member_location", "0"), 0)
            place = f"{offset} {size_of(member.type)} {spell(member.type)}"
            yield f"field {entry.name}.{member.name}", place
    elif entry.tag == "enumeration_type":
        for member in entry.children:
            yield f"enum {entry.name}.{member.name}", str(member.number("const_value"))
    elif entry.tag == "typedef" and spell(entry.type) != entry.name:
        yield f"typedef {entry.name}", spell(entry.type)


def exported_symbols(build: Path) -> dict[str, str]:
    """The soname of the library that exports each."""
    symbols: dict[str, str] = {}
    for library in sorted(build.glob("libomnisweep*.so")):
        soname = re.findall(r"SONAME +(\S+)", output_of("objdump", "--private-headers", library))[0]
        for symbol in output_of("nm", "--dynamic", "--defined-only", "-j", library).split():
            if symbols.setdefault(symbol, soname) != soname:
                sys.exit(f"{symbol} is exported by both {symbols[symbol]} and {soname}")
    return symbols


def describe(build: Path, include: Path) -> Facts:
    headers = sorted(include.glob("omnisweep/*.h"))
    text = "".join(header.read_text(encoding="utf-8") for header in headers)
    declared = set(re.findall(r"^OSW_API [^(;]*\b(osw_\w+)\(", text, re.MULTILINE))
    symbols = exported_symbols(build)
    if extra := sorted(symbols.keys() - declared):
        sys.exit(f"Exported, but in no public header: {', '.join(extra)}")
    if missing := sorted(declared - symbols.keys()):
        sys.exit(f"In a public header, but not exported: {', '.join(missing)}")

    with tempfile.TemporaryDirectory() as folder:
        source, probe = Path(folder, "probe.c"), Path(folder, "probe.o")
        lines = [f"#include <omnisweep/{header.name}>\n" for header in headers]
        lines += [f"__typeof__({symbol}) *probe_{symbol};\n" for symbol in symbols]
        source.write_text("".join(lines))
        flags = ["-gdwarf-4", "-fno-eliminate-unused-debug-types", f"-I{include}"]
        output_of("cc", *flags, "-c", source, "-o", probe)
        entries = read_entries(probe)
        macros = re.findall(r"#define (OSW_\w+) (.*)", output_of("cc", *flags, "-E", "-dM", source))

    facts = {
        f"macro {name}": value
        for name, value in sorted(macros)
        if name not in ("OSW_API", "OSW_VERSION")
    }
    for entry in sorted(entries, key=lambda entry: entry.name):
        symbol = entry.name.removeprefix("probe_")
        if entry.tag == "variable" and entry.type is not None:
            facts[f"function {symbol}"] = f"{symbols[symbol]} {spell(entry.type.type)}"
        elif entry.name.startswith("osw_"):
            facts.update(type_facts(entry))
    return dict(sorted(facts.items(), key=lambda fact: not fact[0].startswith("function")))


def fields_of(facts: Facts, struct: str) -> dict[str, range]:
    """The bytes of each field, by its fact's name."""
    prefix = struct.replace("struct ", "field ") + "."
    places = {name: value.split() for name, value in facts.items() if name.startswith(prefix)}
    return {name: range(int(at), int(at) + int(size)) for name, (at, size, *_) in places.items()}


def padding_faults(facts: Facts) -> Iterator[str]:
    """A field added in tail padding would not change `size`, so no library could tell."""
    for name, size in facts.items():
        if name.startswith("struct "):
            end = max(place.stop for place in fields_of(facts, name).values())
            if end < int(size):
                yield f"{name} ends in {int(size) - end} bytes of padding: add a reserved field"


# Callers only ever hold pointers to these.
MADE_BY_THE_LIBRARY = {"osw_sequence_frame"}


def may_grow(struct: str, recorded: Facts) -> bool:
    """One may if it states its size or only the library makes it, and is part of no other."""
    name = struct.removeprefix("struct ")
    embedded = re.compile(rf"\d+ \d+ {name}( const)?(\[\d+\])*")
    has_size = recorded.get(f"field {name}.size") == "0 4 uint32_t"
    return (has_size or name in MADE_BY_THE_LIBRARY) and not any(
        embedded.fullmatch(value) for value in recorded.values()
    )


def breaks(recorded: Facts, facts: Facts) -> Iterator[str]:
    """What a program that was built against the record would trip over."""
    for name, before in recorded.items():
        now = facts.get(name)
        if name.startswith("struct ") and now is not None:
            for added, place in fields_of(facts, name).items():
                if added not in recorded and place.start < int(before):
                    yield f"{added} is new, but not at the end"
            if int(now) > int(before) and may_grow(name, recorded):
                continue
        if now != before:
            yield f"{name} was {before}, and is {now or 'gone'}"


def read_record(path: Path) -> Facts:
    lines = path.read_text(encoding="utf-8").splitlines()
    return dict(line.split(": ", 1) for line in lines if not line.startswith("#"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of the shared libraries")
    parser.add_argument("--include", type=Path, default=Path(__file__).parents[1] / "include")
    parser.add_argument("--against", type=Path, metavar="RECORD", help="fail if it is broken")
    arguments = parser.parse_args()

    facts = describe(arguments.build, arguments.include)
    if faults := list(padding_faults(facts)):
        sys.exit("\n".join(faults))
    if arguments.against is None:
        print(HEADING, *(f"{name}: {value}" for name, value in facts.items()), sep="\n")
        return
    recorded = read_record(arguments.against)
    if faults := list(breaks(recorded, facts)):
        sys.exit("\n".join([*faults, "This breaks the ABI. If that is meant, run `make abi`."]))
    if added := facts.keys() - recorded.keys():
        print(f"{len(added)} additions are not recorded yet: run `make abi`")


if __name__ == "__main__":
    main()
