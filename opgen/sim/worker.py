"""The process in which an operator runs, so that a crash or an endless loop ends only one call.

It is started as a script and imports little, since its start-up time is paid again after every crash. It makes the acl
and aclnn calls that a program on a device would make. Requests and replies are plain values, sent with marshal.
"""

import _thread
import ctypes
import marshal
import mmap
import os
import select
import signal
import sys
from ctypes import byref, c_bool, c_char_p, c_double, c_float, c_int64, c_uint32, c_uint64, c_void_p

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

_HEADER_BYTES = 8
_OUT_OF_MEMORY = 207001


def send(stream: "BinaryIO", value: "Any") -> None:
    data = marshal.dumps(value)
    stream.write(len(data).to_bytes(_HEADER_BYTES, "little") + data)
    stream.flush()


def receive(stream: "BinaryIO") -> "Any":
    """Raises EOFError if the other process has gone."""
    return marshal.loads(stream.read(int.from_bytes(stream.read(_HEADER_BYTES), "little")))


def _array(element: "Any", values: "Any") -> "Any":
    return (element * len(values))(*values)


class _LaunchArgument(ctypes.Structure):
    """simhost::Arg."""

    KINDS = ("tensor", "list", "bool", "int", "float", "double", "string", "ints", "floats")
    _fields_ = (("kind", ctypes.c_int), ("pointer", c_void_p), ("integer", c_int64), ("real", c_double))


class _Mapping:
    """Shared memory that serves as device memory."""

    def __init__(self, runtime: ctypes.CDLL, path: str, size: int, populate: bool) -> None:
        with open(path, "r+b") as file:
            self._memory = mmap.mmap(file.fileno(), size, mmap.MAP_SHARED | (mmap.MAP_POPULATE if populate else 0))
        self._runtime = runtime
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        runtime.sim_add_memory(c_void_p(self.address), c_uint64(size))

    def close(self) -> None:
        self._runtime.sim_remove_memory(c_void_p(self.address))
        self._memory.close()


class _Device:
    def __init__(self, chip: str, runtime: str, libraries: list[str]) -> None:
        self.runtime = ctypes.CDLL(runtime, ctypes.RTLD_GLOBAL)
        for kind in ("Tensor", "TensorList", "Scalar", "IntArray", "FloatArray"):
            getattr(self.runtime, f"aclCreate{kind}").restype = c_void_p
        for name in ("aclGetRecentErrMsg", "sim_report_call", "sim_report_definition"):
            getattr(self.runtime, name).restype = c_char_p
        self.stream = c_void_p()
        self.runtime.sim_select_chip(chip.encode())
        self.runtime.aclInit(None)
        self.runtime.aclrtSetDevice(0)
        self.runtime.aclrtCreateStream(byref(self.stream))
        self.libraries = [self.runtime, *(ctypes.CDLL(path) for path in libraries)]
        self.mappings: dict[int, _Mapping] = {}
        self.cleanups: list[tuple[Any, c_void_p]] = []

    def serve(self, request: "dict[str, Any]") -> "dict[str, Any]":
        name = request["function"]
        library = next((each for each in self.libraries if hasattr(each, f"{name}GetWorkspaceSize")), None)
        if library is None or not hasattr(library, name):
            return {"error": f"it does not define both {name}GetWorkspaceSize and {name}"}
        self._keep_mappings({serial for serial, *_ in request["memories"]} | {request["keep"]})
        for serial, *memory in request["memories"]:
            if serial not in self.mappings:
                self.mappings[serial] = _Mapping(self.runtime, *memory)
        mode, core_count, cores, *switches = request["options"]
        self.runtime.sim_begin_call(mode, core_count, _array(c_uint32, cores), c_uint64(len(cores)), *switches)

        signal.setitimer(signal.ITIMER_PROF, request["timeout"])
        status, workspace_size = self._call(
            getattr(library, f"{name}GetWorkspaceSize"), getattr(library, name), request
        )
        signal.setitimer(signal.ITIMER_PROF, 0)

        while self.cleanups:
            destroy, handle = self.cleanups.pop()
            destroy(handle)
        self._keep_mappings({request["keep"]})
        self.runtime.fflush(None)
        return {
            "status": status,
            "workspace_size": workspace_size,
            "log": self.runtime.aclGetRecentErrMsg() or b"",
            "report": self.runtime.sim_report_call(),
        }

    def _keep_mappings(self, serials: set[int]) -> None:
        for serial in self.mappings.keys() - serials:
            self.mappings.pop(serial).close()

    def _call(self, first_phase: "Any", second_phase: "Any", request: "dict[str, Any]") -> tuple[int, int]:
        values = [self._create(*argument) for argument in request["arguments"]]
        arguments = values
        if request["tensor_counts"] is not None:
            kinds = [kind for kind, *_ in request["arguments"]]
            packed = _array(_LaunchArgument, list(map(self._pack, kinds, values)))
            arguments = [packed, *map(c_uint64, request["tensor_counts"])]
        size, executor = c_uint64(0), c_void_p()
        size_pointer = None if request["null_workspace_size"] else byref(size)
        status = first_phase(*arguments, size_pointer, None if request["null_executor"] else byref(executor))
        if status != 0:
            return status, 0
        workspace = self._allocate(size.value)
        if size.value and not workspace:
            self.runtime.aclDestroyAclOpExecutor(executor)
            return _OUT_OF_MEMORY, size.value
        status = second_phase(workspace, size, executor, self.stream)
        return status or self.runtime.aclrtSynchronizeStream(self.stream), size.value

    def _allocate(self, size: int) -> c_void_p:
        address = c_void_p()
        if size and self.runtime.aclrtMalloc(byref(address), c_uint64(size), 0) == 0:
            self.cleanups.append((self.runtime.aclrtFree, address))
        return address

    @staticmethod
    def _pack(kind: str, value: "Any") -> _LaunchArgument:
        if kind == "double":
            return _LaunchArgument(_LaunchArgument.KINDS.index("float"), real=value.value)
        code = _LaunchArgument.KINDS.index("tensor" if kind == "null" else kind)
        if kind in ("bool", "int"):
            return _LaunchArgument(code, integer=value.value)
        return _LaunchArgument(code, pointer=ctypes.cast(value, c_void_p))

    def _create(self, kind: str, value: "Any" = None) -> "Any":
        if kind == "null":
            return c_void_p()
        if kind == "tensor":
            return self._own("Tensor", self._create_tensor(*value))
        if kind == "list":
            members = [member and self._create_tensor(*member) for member in value]
            return self._own_array("TensorList", c_void_p, members)
        if kind == "scalar":
            return self._own("Scalar", self.runtime.aclCreateScalar(*value))
        if kind == "ints":
            return self._own_array("IntArray", c_int64, value)
        if kind == "floats":
            return self._own_array("FloatArray", c_float, value)
        return {"bool": c_bool, "int": c_int64, "double": c_double, "string": c_char_p}[kind](value)

    def _own(self, kind: str, address: int) -> c_void_p:
        self.cleanups.append((getattr(self.runtime, f"aclDestroy{kind}"), c_void_p(address)))
        return c_void_p(address)

    def _own_array(self, kind: str, element: "Any", values: "Any") -> c_void_p:
        create = getattr(self.runtime, f"aclCreate{kind}")
        return self._own(kind, create(_array(element, values), c_uint64(len(values))))

    def _create_tensor(self, view: "Any", storage: "Any") -> "Any":
        shape, dtype, strides, offset, layout = view
        storage_shape, serial, place = storage
        # Without shared memory, `place` is the number of bytes to reserve.
        data = self._allocate(place) if serial is None else c_void_p(self.mappings[serial].address + place)
        return self.runtime.aclCreateTensor(
            _array(c_int64, shape),
            c_uint64(len(shape)),
            dtype,
            None if strides is None else _array(c_int64, strides),
            c_int64(offset),
            layout,
            _array(c_int64, storage_shape),
            c_uint64(len(storage_shape)),
            data,
        )


def _exit_with_parent(descriptor: int) -> None:
    hangup = select.poll()
    hangup.register(descriptor, 0)
    hangup.poll()
    os._exit(0)


def main() -> None:
    with open(int(sys.argv[1]), "rb") as requests, open(int(sys.argv[2]), "wb") as replies:
        _thread.start_new_thread(_exit_with_parent, (requests.fileno(),))
        try:
            device = _Device(*receive(requests))
        except OSError as error:
            send(replies, {"error": str(error).rpartition(".so: ")[2]})
            return
        send(replies, {"definition": device.runtime.sim_report_definition()})
        while requests.peek(1):
            send(replies, device.serve(receive(requests)))


if __name__ == "__main__":
    main()
