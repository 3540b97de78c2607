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
    from collections.abc import Callable
    from typing import Any, BinaryIO

_HEADER_BYTES = 8
_OUT_OF_MEMORY = 207001
_GROUP_NAME_BYTES = 128
_SLACK_BYTES = 64  # a load on a chip without DataCopyPad may run a little past a tensor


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


class _Group:
    """The HCCL communicators of the first devices. It lasts from call to call, as its windows must."""

    def __init__(self, device: "_Device", ranks: int, window_mb: int) -> None:
        self.device, self.sizes, self.comms = device, (ranks, window_mb), (c_void_p * ranks)()
        usual = dict(os.environ)
        os.environ |= {"HCCL_BUFFSIZE": str(window_mb)} if window_mb else {}
        self.streams = self.each_rank(self._new_stream)
        device.must("HcclCommInitAll", ranks, _array(ctypes.c_int32, range(ranks)), self.comms)
        os.environ.clear()
        os.environ |= usual
        self.names = [ctypes.create_string_buffer(_GROUP_NAME_BYTES) for _ in self.comms]
        for comm, name in zip(self.comms, self.names, strict=True):
            device.must("HcclGetCommName", c_void_p(comm), name)

    def _new_stream(self, rank: int) -> c_void_p:
        stream = c_void_p()
        self.device.must("aclrtCreateStream", byref(stream))
        return stream

    def each_rank(self, work: "Callable[[int], Any]") -> "list[Any]":
        """At the same time, since HCCL makes ranks wait for one another."""
        from concurrent.futures import ThreadPoolExecutor  # slow to import

        def on_its_device(rank: int) -> "Any":
            self.device.must("aclrtSetDevice", rank)
            return work(rank)

        with ThreadPoolExecutor(len(self.comms)) as pool:
            return list(pool.map(on_its_device, range(len(self.comms))))

    def close(self) -> None:
        self.each_rank(lambda rank: self.device.runtime.aclrtDestroyStream(self.streams[rank]))
        for comm in self.comms:
            self.device.runtime.HcclCommDestroy(c_void_p(comm))


class _Device:
    """The calls that the simulator and an NPU share."""

    def __init__(self, runtime: ctypes.CDLL) -> None:
        self.runtime = runtime
        for kind in ("Tensor", "TensorList", "Scalar", "IntArray", "FloatArray"):
            getattr(runtime, f"aclCreate{kind}").restype = c_void_p
        runtime.aclGetRecentErrMsg.restype = c_char_p
        self.stream = c_void_p()
        self.must("aclInit", None)
        self.must("aclrtSetDevice", 0)
        self.must("aclrtCreateStream", byref(self.stream))
        self.cleanups: list[tuple[Any, c_void_p]] = []
        self.group: _Group | None = None

    def describe(self) -> "dict[str, Any]":
        raise NotImplementedError

    def _library_of(self, function: str) -> ctypes.CDLL | None:
        raise NotImplementedError

    def _begin(self, request: "dict[str, Any]") -> None:
        """Puts the request's memories on the device."""
        raise NotImplementedError

    def _address_of(self, serial: int, rank: int) -> int:
        raise NotImplementedError

    def _end(self, request: "dict[str, Any]", status: int) -> bytes:
        """Brings the results back. Returns the report on the call."""
        raise NotImplementedError

    def must(self, function: str, *arguments: "Any") -> None:
        if status := getattr(self.runtime, function)(*arguments):
            reason = (self.runtime.aclGetRecentErrMsg() or b"").decode(errors="replace")
            raise OSError(f"{function} returned {status} {reason}".strip())

    def serve(self, request: "dict[str, Any]") -> "dict[str, Any]":
        name = request["function"]
        library = self._library_of(f"{name}GetWorkspaceSize")
        if library is None or not hasattr(library, name):
            return {"error": f"it does not define both {name}GetWorkspaceSize and {name}"}
        self._begin(request)

        signal.setitimer(signal.ITIMER_PROF, request["timeout"])
        status, workspace_size = (self._call_ranks if request["group"][0] else self._call)(
            getattr(library, f"{name}GetWorkspaceSize"), getattr(library, name), request
        )
        signal.setitimer(signal.ITIMER_PROF, 0)

        report = self._end(request, status)
        while self.cleanups:
            destroy, handle = self.cleanups.pop()
            destroy(handle)
        self.runtime.fflush(None)
        return {
            "status": status,
            "workspace_size": workspace_size,
            "log": self.runtime.aclGetRecentErrMsg() or b"",
            "report": report,
        }

    def _call(self, first_phase: "Any", second_phase: "Any", request: "dict[str, Any]") -> tuple[int, int]:
        status, (workspace, size, executor) = self._prepare(first_phase, request, request["arguments"], 0)
        if status == 0 and request["repeats"]:
            self.cleanups.append((self.runtime.aclDestroyAclOpExecutor, executor))
            status = self.runtime.aclSetAclOpExecutorRepeatable(executor)
        for _ in range(request["repeats"] or 1):
            status = status or second_phase(workspace, size, executor, self.stream)
        return status or self.runtime.aclrtSynchronizeStream(self.stream), size.value

    def _call_ranks(self, first_phase: "Any", second_phase: "Any", request: "dict[str, Any]") -> tuple[int, int]:
        """No rank launches unless all can, since it would wait for the others."""
        if self.group is not None and self.group.sizes != request["group"]:
            self._leave_group()
        group = self.group = self.group or _Group(self, *request["group"])
        ranks = len(group.comms)
        turns = max((len(value) for kind, value in request["arguments"] if kind == "each"), default=ranks)

        def prepare(turn: int) -> "tuple[int, Any]":
            arguments = [value[turn] if kind == "each" else (kind, value) for kind, value in request["arguments"]]
            name = "string", group.names[turn % ranks].value
            arguments = [name if each[0] == "group" else each for each in arguments]
            return self._prepare(first_phase, request, arguments, turn % ranks)

        def run(rank: int) -> int:
            statuses = [second_phase(*handles, group.streams[rank]) for _, handles in prepared[rank]]
            return int(max(statuses) or self.runtime.aclrtSynchronizeStream(group.streams[rank]))

        prepared = group.each_rank(lambda rank: [prepare(turn) for turn in range(rank, turns, ranks)])
        calls = [call for own in prepared for call in own]
        if refusal := max(status for status, _ in calls):
            for executor in (handles[2] for status, handles in calls if status == 0):
                self.runtime.aclDestroyAclOpExecutor(executor)
            return refusal, 0
        if failure := max(group.each_rank(run)):
            self._leave_group()
        return failure, calls[0][1][1].value

    def _leave_group(self) -> None:
        if self.group is not None:
            self.group.close()
        self.group = None

    def _prepare(self, first_phase: "Any", request: "dict[str, Any]", given: "Any", rank: int) -> "tuple[int, Any]":
        """The status, and the first three arguments of the second phase."""
        arguments = [self._create(kind, value, rank) for kind, value in given]
        if request["tensor_counts"] is not None:
            packed = _array(_LaunchArgument, list(map(self._pack, [kind for kind, _ in given], arguments)))
            arguments = [packed, *map(c_uint64, request["tensor_counts"])]
        size, executor = c_uint64(0), c_void_p()
        size_pointer = None if request["null_workspace_size"] else byref(size)
        status = first_phase(*arguments, size_pointer, None if request["null_executor"] else byref(executor))
        if status != 0:
            return status, (None, c_uint64(0), None)
        workspace = self._allocate(size.value)
        if size.value and not workspace:
            self.runtime.aclDestroyAclOpExecutor(executor)
            status = _OUT_OF_MEMORY
        return status, (workspace, size, executor)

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

    def _create(self, kind: str, value: "Any", rank: int) -> "Any":
        if kind == "null":
            return c_void_p()
        if kind == "tensor":
            return self._own("Tensor", self._create_tensor(rank, *value))
        if kind == "list":
            members = [member and self._create_tensor(rank, *member) for member in value]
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

    def _create_tensor(self, rank: int, view: "Any", storage: "Any") -> "Any":
        shape, dtype, strides, offset, layout = view
        storage_shape, serial, place = storage
        # Without shared memory, `place` is the number of bytes to reserve.
        data = self._allocate(place) if serial is None else c_void_p(self._address_of(serial, rank) + place)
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


class _Simulated(_Device):
    """Its device memory is the caller's shared memory, and its `sim_*` functions set a call up and report on it."""

    def __init__(self, chip: str, path: str, libraries: list[str]) -> None:
        runtime = ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
        runtime.sim_report_call.restype = runtime.sim_report_definition.restype = c_char_p
        runtime.sim_select_chip(chip.encode())
        super().__init__(runtime)
        self.libraries = [runtime, *map(ctypes.CDLL, libraries)]
        self.mappings: dict[int, _Mapping] = {}

    def describe(self) -> "dict[str, Any]":
        return {"definition": self.runtime.sim_report_definition()}

    def serve(self, request: "dict[str, Any]") -> "dict[str, Any]":
        if "node" not in request:
            return super().serve(request)
        self.runtime.sim_compile_node.restype = c_char_p
        answer = self.runtime.sim_compile_node(request["node"])
        self.runtime.fflush(None)
        return {
            "answer": answer,
            "log": self.runtime.aclGetRecentErrMsg() or b"",
            "report": self.runtime.sim_report_call(),
        }

    def _library_of(self, function: str) -> ctypes.CDLL | None:
        return next((each for each in self.libraries if hasattr(each, function)), None)

    def _begin(self, request: "dict[str, Any]") -> None:
        self._keep_mappings({serial for serial, *_ in request["memories"]} | {request["keep"]})
        for serial, *memory in request["memories"]:
            if serial not in self.mappings:
                self.mappings[serial] = _Mapping(self.runtime, *memory)
        mode, core_count, cores, *switches = request["options"]
        self.runtime.sim_begin_call(mode, core_count, _array(c_uint32, cores), c_uint64(len(cores)), *switches)

    def _address_of(self, serial: int, rank: int) -> int:
        return self.mappings[serial].address

    def _end(self, request: "dict[str, Any]", status: int) -> bytes:
        self._keep_mappings({request["keep"]})
        report: bytes = self.runtime.sim_report_call()
        return report

    def _keep_mappings(self, serials: set[int]) -> None:
        for serial in self.mappings.keys() - serials:
            self.mappings.pop(serial).close()


class _Npu(_Device):
    """A built libcust_opapi.so, on whichever acl runtime it was linked with. Tensors are copied there and back."""

    _TO_DEVICE, _TO_HOST = 1, 2  # aclrtMemcpyKind

    def __init__(self, path: str) -> None:
        self.path, self.package = path, ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
        if not hasattr(self.package, "aclInit"):  # CANN's build drops a library that the package itself does not call
            ctypes.CDLL("libascendcl.so", ctypes.RTLD_GLOBAL)
        super().__init__(ctypes.CDLL(None))
        self.runtime.aclrtGetSocName.restype = c_char_p
        self.hosts: dict[int, Any] = {}
        self.copies: dict[tuple[int, int], c_void_p] = {}  # by memory and rank

    def describe(self) -> "dict[str, Any]":
        name = self.runtime.aclrtGetSocName() or b""
        return {"chip": name.decode(), "simulated": hasattr(self.runtime, "sim_select_chip")}

    def serve(self, request: "dict[str, Any]") -> "dict[str, Any]":
        if name := request.get("defines"):
            return {"answer": all(map(self._library_of, (f"{name}GetWorkspaceSize", name)))}
        return super().serve(request)

    def _library_of(self, function: str) -> ctypes.CDLL | None:
        # A look-up goes on into the package's dependencies, where CANN may have its own function of this name.
        if not hasattr(self.package, function):
            return None
        found = (c_char_p * 4)()  # a Dl_info, which starts with the library's path
        self.runtime.dladdr(getattr(self.package, function), found)
        return self.package if os.path.samefile(found[0] or b"", self.path) else None

    def _begin(self, request: "dict[str, Any]") -> None:
        if request["group"][0] and not hasattr(self.runtime, "HcclCommInitAll"):
            ctypes.CDLL("libhccl.so", ctypes.RTLD_GLOBAL)
        for serial, path, size, _ in request["memories"]:
            size = min(size, request["staged_bytes"] + _SLACK_BYTES)
            with open(path, "r+b") as file:
                self.hosts[serial] = (ctypes.c_char * size).from_buffer(mmap.mmap(file.fileno(), size))

    def _address_of(self, serial: int, rank: int) -> int:
        """Each rank's device gets a copy of the whole memory."""
        if (serial, rank) not in self.copies:
            host = self.hosts[serial]
            device = self.copies[serial, rank] = self._allocate(len(host))
            self.must("aclrtMemcpy", device, c_uint64(len(host)), host, c_uint64(len(host)), self._TO_DEVICE)
        return self.copies[serial, rank].value or 0

    def _end(self, request: "dict[str, Any]", status: int) -> bytes:
        """Takes from each rank the bytes that it changed."""
        before = {serial: int.from_bytes(host) for serial, host in self.hosts.items() if len(self.copies) > 1}
        for (serial, _), device in self.copies.items() if status == 0 else ():
            host = self.hosts[serial]
            so_far = int.from_bytes(host) ^ before[serial] if before else 0
            self.must("aclrtMemcpy", host, c_uint64(len(host)), device, c_uint64(len(host)), self._TO_HOST)
            if so_far:
                host[:] = (int.from_bytes(host) ^ so_far).to_bytes(len(host))
        self.hosts, self.copies = {}, {}
        return b""

    def close(self) -> None:
        self._leave_group()
        self.runtime.aclrtDestroyStream(self.stream)
        self.runtime.aclrtResetDevice(0)
        self.runtime.aclFinalize()


def _exit_with_parent(descriptor: int) -> None:
    hangup = select.poll()
    hangup.register(descriptor, 0)
    hangup.poll()
    os._exit(0)


def main() -> None:
    with open(int(sys.argv[1]), "rb") as requests, open(int(sys.argv[2]), "wb") as replies:
        _thread.start_new_thread(_exit_with_parent, (requests.fileno(),))
        kind, *arguments = receive(requests)
        try:
            device = _Npu(*arguments) if kind == "npu" else _Simulated(*arguments)
            send(replies, device.describe())
            while requests.peek(1) and (request := receive(requests)) is not None:
                send(replies, device.serve(request))
        except OSError as error:
            send(replies, {"error": str(error) if kind == "npu" else str(error).rpartition(".so: ")[2]})
            return
        if isinstance(device, _Npu):
            device.close()  # a profiler writes its data now
            send(replies, {})


if __name__ == "__main__":
    main()
