"""A user's GLSL, and the text that joins it to shaders/user/user_kernel.comp."""

import keyword
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vkvision.ops.kit import (
    BUFFER_ADDRESSES,
    CompileError,
    Reflection,
    Supplied,
    build_spirv,
    built_in_shaders,
    has_capability,
    read_source,
    reflect,
)

MAX_INPUTS = 3  # with the result, the four storage bindings that every device has
MAX_PARAMS = 64
_MAX_OWN_BYTES = 128 << 10  # lavapipe keeps an invocation's variables on a thread's stack

_PARAM_TYPES = {"float": ("f4", 1), "int": ("i4", 1)}
_PARAM_TYPES |= {f"{kind}vec{n}": ("i4" if kind else "f4", n) for kind in ("", "i") for n in (2, 3, 4)}
_NAME = re.compile(r"(?!gl_|GL_|vk_|\w*__)[A-Za-z]\w*", re.ASCII)
_TAKEN = ("border", "border_value", "out", "pixel", "main", "image_size")
_OPTIONAL = ("input_size", "channel_count", "image_index")  # of vkvision.glsl; a user's own names come first
_INPUT_FACTS = {"TYPE": "U8", "CHANNELS": "CHANNELS", "PLANES": "1"}  # build options, with their defaults
_RENAMED = "vk_users_"
_EMPTY_SOURCE = "int pixel(ivec2 vk_at) { return 0; }"


class Param(NamedTuple):
    """One of a kernel's parameters."""

    name: str
    glsl_type: str
    dtype: str
    length: int


def _shader() -> Path:
    return built_in_shaders()["user_kernel"]


def check_own_bytes(declared: Reflection) -> None:
    """Raise ValueError if an invocation's variables are more than a driver can hold."""
    if declared.own_bytes > _MAX_OWN_BYTES:
        raise ValueError(
            f"an invocation's variables may take {_MAX_OWN_BYTES} bytes in all, in arrays whose lengths are "
            f"plain constants, but they take {declared.own_bytes:.0f}"
        )


@cache
def _our_names() -> tuple[frozenset[str], frozenset[str]]:
    """Return the macros and the other global names of the shader around a user's source."""
    text = "\n".join(read_source(_shader()).texts.values())
    macros = re.findall(r"(?:^#define |^#ifn?def |defined\()(\w+)", text, re.MULTILINE)
    macros += [f"INPUT{n}_{fact}" for n in range(MAX_INPUTS) for fact in _INPUT_FACTS]
    # Our globals are declared on lines that are not indented.
    declared = [
        *re.findall(r"^(?:const |struct )?(?:\w+ )?(\w+)(?:\(| =| \{|;)", text, re.MULTILINE),
        *re.findall(r"(\w+)\[\]; \};|^.*\} (\w+);|(?:buffer|uniform) (\w+) \{", text, re.MULTILINE),
    ]
    names = {"".join(name) for name in declared} - {"layout", *_TAKEN, *_OPTIONAL}
    return frozenset([*macros, "RUN", "CHANNELS", "ROWS"]), frozenset(names - {""})


def _names(argument: str, given: object, most: int) -> list[str]:
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
        raise TypeError(f"{argument} must be a sequence of names, got {given!r}")
    if len(names) > most:
        raise ValueError(f"{argument} may have at most {most} names, got {len(names)}")
    return list(names)


def _param(declaration: str) -> Param:
    glsl_type, _, name = declaration.strip().rpartition(" ")
    glsl_type = glsl_type.strip() or "float"
    if glsl_type not in _PARAM_TYPES:
        raise ValueError(
            f"a parameter is a name, perhaps after one of {', '.join(_PARAM_TYPES)}, got {declaration!r}"
        )
    return Param(name, glsl_type, *_PARAM_TYPES[glsl_type])


class UserSource:
    """Checked source, input names and parameters. `files` are the includes that user_kernel.comp lacks."""

    def __init__(self, source: str, inputs: object, params: object) -> None:
        if not isinstance(source, str):
            raise TypeError(f"source must be a str of GLSL, got {type(source).__name__}")
        self.inputs = _names("inputs", inputs, MAX_INPUTS)
        self.params = [_param(declaration) for declaration in _names("params", params, MAX_PARAMS)]
        if not self.inputs:
            raise ValueError("inputs must name at least one image, which gives the result its shape")
        names = [*self.inputs, *(param.name for param in self.params)]
        for name in names:
            if (
                not _NAME.fullmatch(name)
                or keyword.iskeyword(name)
                or name in _TAKEN
                or names.count(name) > 1
            ):
                raise ValueError(
                    f"inputs and params need distinct names that are valid in Python and GLSL, do not start "
                    f"with vk_, and are none of {', '.join(_TAKEN)}; got {name!r}"
                )
        if "\0" in source:
            raise ValueError("source must not hold a NUL character")
        # Only these end a line, and so a comment, in GLSL. str.splitlines knows others.
        self._lines = re.split(r"\r\n?|\n", re.sub(r"[\f\v]", " ", source.removeprefix("\ufeff")).rstrip())
        self._hidden = list(_OPTIONAL)
        self.files, spirv = self._compiled("\n".join(self._lines), names)
        self.has_loops = self._check(spirv, self._compiled(_EMPTY_SOURCE, names)[1])

    def _files(self, text: str, names: list[str]) -> Supplied:
        """The files that the text includes come along, as they are now."""
        texts = read_source("source", (("source", text),)).texts
        return (
            ("declarations", self._declarations()),
            ("interface", self._interface(text, names)),
            *texts.items(),
        )

    def _declarations(self) -> str:
        lines = [f"#define INPUTS {len(self.inputs)}"]
        lines += [f"#define {name} vk_{name}" for name in self._hidden]
        for index in range(len(self.inputs)):
            for fact, default in _INPUT_FACTS.items():
                lines += [f"#ifndef INPUT{index}_{fact}", f"#define INPUT{index}_{fact} {default}", "#endif"]
        return "\n".join(lines)

    def _interface(self, text: str, names: list[str]) -> str:
        """Return the readers and the parameters, and set the user's names apart from ours where they meet."""
        lines = [f"#undef {name}" for name in self._hidden]
        for n in range(len(self.inputs)):
            facts = ", ".join(f"INPUT{n}_{fact}" for fact in _INPUT_FACTS)
            lines.append(f"vec4 vk_input{n}(ivec2 at) {{ return vk_read({n}, {facts}, at); }}")
        macros, declared = _our_names()
        used = {*names, *re.findall(r"\w+", text)}
        lines += [f"#undef {name}" for name in sorted(used & macros)]
        lines += [
            f"#define {name} {_RENAMED}{name}"
            for name in sorted(used & declared)
            if not name.startswith("vk_")
        ]
        lines += [
            f"vec4 {name}(ivec2 vk_at) {{ return vk_input{n}(vk_at); }}" for n, name in enumerate(self.inputs)
        ]
        for n, param in enumerate(self.params):
            value = f"{'uintBitsToFloat' if param.dtype == 'f4' else 'ivec4'}(vk_params.values[{n}])"
            lines.append(f"{param.glsl_type} {param.name} = {param.glsl_type}({value});")
        return "\n".join(lines)

    def _check(self, spirv: bytes, empty: bytes) -> bool:
        """Raise ValueError unless the source is safe to run. Tell whether it has loops."""
        ours, whole = reflect(empty), reflect(spirv)
        added = [name.removeprefix(_RENAMED) for name in Counter(whole.resources) - Counter(ours.resources)]
        if added or has_capability(spirv, BUFFER_ADDRESSES):
            raise ValueError(
                "a kernel cannot declare uniforms, buffers, samplers or shared variables, "
                f"got {', '.join(added) or 'a buffer_reference'}; name its images in inputs and its values "
                "in params"
            )
        check_own_bytes(whole)
        return whole.loops > ours.loops

    def _compiled(self, text: str, names: list[str]) -> tuple[Supplied, bytes]:
        """Only the compiler can tell what a source defines, so an optional name waits to be missed."""
        files = self._files(text, names)
        try:
            return files, build_spirv(read_source(_shader(), files), {"RESULT_TYPE_U8": True, "RUN": 4})
        except CompileError as error:
            hidden = [name for name in self._hidden if f"'{name}' : no matching" not in str(error)]
            if hidden != self._hidden:
                self._hidden = hidden
                return self._compiled(text, names)
            explained = dict.fromkeys(map(self._explain, str(error).split("\n")))
            raise ValueError("the kernel does not compile:\n" + "\n".join(explained)) from None

    def _explain(self, error: str) -> str:
        place, _, message = error.replace(_RENAMED, "").partition(": ")
        file, _, number = place.rpartition(":")
        if file == "source" and number.isdigit() and 1 <= int(number) <= len(self._lines):
            return f"line {number}: {message}\n    {self._lines[int(number) - 1].strip()}"
        if file == "interface":
            return f"a name in inputs or params is one of GLSL's own: {message}"
        if "'pixel'" in message or "'vk_put'" in message:
            return "it must define pixel(ivec2 at), returning a float, an int, a vec4 or an ivec4"
        return f"after line {len(self._lines)}, the last: {message}"
