"""A stand-in accelerator: its tensors say that they are on `sim:0`, and compute on the CPU.

It refuses what a real device refuses: mixed devices, `.numpy()`, float64 (as "mps"), and waiting
for the host during a graph capture (as "cuda"). A graph replays the recorded operations on the
recorded tensors, with Python numbers frozen. The device has a random generator of its own.

It shows nothing of real kernels, streams or cuDNN. It cannot be uninstalled, so it needs a
process to itself.
"""

import contextlib
import functools
from types import SimpleNamespace

import torch
from torch.utils import _pytree as pytree
from torch.utils._mode_utils import no_dispatch
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

from repro.training import graphed_step, hardware

aten = torch.ops.aten
COPIES = aten._to_copy.default, aten.copy_.default
RANGES = aten.arange.default, aten.arange.start, aten.arange.start_step
WAITS = aten._local_scalar_dense.default, aten.nonzero.default, aten.equal.default

state = SimpleNamespace(kind="", capturing=None, replays=0, libraries=[])
generator = torch.Generator()


class DeviceTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        if "mps" in state.kind and inner.dtype == torch.float64:
            raise TypeError("Cannot convert a MPS Tensor to float64 dtype")
        layout = inner.shape, inner.stride(), inner.storage_offset()
        self = torch.Tensor._make_wrapper_subclass(cls, *layout, dtype=inner.dtype, device="sim:0")
        self.inner = inner
        return self

    @property
    def is_cuda(self):
        return "cuda" in state.kind

    def tolist(self):
        return self.cpu().tolist()

    def __repr__(self):
        return f"DeviceTensor({self.inner})"

    def __reduce_ex__(self, protocol):
        return self.inner.__reduce_ex__(protocol)

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return dispatch(op, *args, **(kwargs or {}))


def tensors_in(*values):
    return [leaf for leaf in pytree.tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def dispatch(op, *args, **kwargs):
    """Check that a real device would allow the operation, then run it on the inner tensors."""
    tensors = tensors_in(args, kwargs)
    on_host = any(not isinstance(t, DeviceTensor) and t.dim() for t in tensors)
    indexing = op is aten.index.Tensor and isinstance(args[0], DeviceTensor)
    if on_host and op not in COPIES and not indexing:
        raise RuntimeError(f"{op}: expected all tensors to be on the same device")
    to_host = False
    if kwargs.get("device") is not None:
        to_host, kwargs["device"] = kwargs["device"].type == "cpu", torch.device("cpu")
    if state.capturing and (on_host or to_host or op in WAITS):
        raise RuntimeError(f"{op}: operation not permitted when stream is capturing")

    inner = pytree.tree_map_only(DeviceTensor, lambda t: t.inner, (args, kwargs))
    out = (state.capturing.record if state.capturing else compute)(op, *inner)

    given = {id(getattr(t, "inner", t)): t for t in tensors} if op._schema.is_mutable else {}
    if given and torch.Tag.inplace_view in op.tags:
        with no_dispatch():
            aten.as_strided_.default(args[0], out.shape, out.stride(), out.storage_offset())

    def wrap(tensor):
        if id(tensor) in given:
            return given[id(tensor)]
        return tensor if to_host else DeviceTensor(tensor)

    return pytree.tree_map_only(torch.Tensor, wrap, out)


def compute(op, args, kwargs):
    if torch.Tag.nondeterministic_seeded not in op.tags:
        return op(*args, **kwargs)
    with torch.random.fork_rng(devices=[], device_type="cpu"):
        torch.set_rng_state(generator.get_state())
        out = op(*args, **kwargs)
        generator.set_state(torch.get_rng_state())
    return out


class Graph:
    """Stands in for `torch.cuda.CUDAGraph`."""

    def __init__(self):
        self.operations, self.overwritten = [], []

    def record(self, op, args, kwargs):
        arguments = op._schema.arguments
        given = dict(zip((argument.name for argument in arguments), args, strict=False)) | kwargs
        written = [given.get(a.name) for a in arguments if a.alias_info and a.alias_info.is_write]
        if op is aten.native_batch_norm.default:  # whose schema does not say that it writes
            written += [given["running_mean"], given["running_var"]]
        self.overwritten += [(tensor, tensor.clone()) for tensor in tensors_in(written)]
        out = compute(op, args, kwargs)
        if not op.is_view:
            self.operations.append((op, args, kwargs, out))
        return out

    @torch.no_grad()
    def replay(self):
        state.replays += 1
        for op, args, kwargs, out in self.operations:
            results = tensors_in(compute(op, args, kwargs))
            for recorded, result in zip(tensors_in(out), results, strict=True):
                if recorded is not result:
                    recorded.copy_(result)

    def pool(self):
        return None


@contextlib.contextmanager
def capture(graph, *_, **__):
    """Stands in for `torch.cuda.graph`, which records without running: every write is undone."""
    state.capturing, before = graph, generator.get_state()
    try:
        yield
    finally:
        state.capturing = None
        generator.set_state(before)
        while graph.overwritten:
            tensor, values = graph.overwritten.pop()
            tensor.data.copy_(values)


def in_bf16(op, *args):
    with torch.autocast("sim", enabled=False):
        return op(*pytree.tree_map_only(torch.Tensor, lambda t: t.bfloat16(), args))


def stream(*_):
    return SimpleNamespace(wait_stream=lambda _: None, synchronize=lambda: None)


def install():
    """Make `sim:0` the best device of this process. `state.kind` holds "cuda", "mps" or both."""
    backend = SimpleNamespace(
        is_available=lambda: True,
        is_initialized=lambda: True,
        current_device=lambda: 0,
        device_count=lambda: 1,
        _is_in_bad_fork=lambda: False,
        manual_seed_all=generator.manual_seed,
        get_rng_state=lambda *_: generator.get_state(),
        set_rng_state=lambda values, *_: generator.set_state(values),
        get_amp_supported_dtype=lambda: [torch.bfloat16, torch.float16],
    )
    _setup_privateuseone_for_python_backend("sim", backend)
    fallbacks, operators = (torch.library.Library(name, "IMPL") for name in ("_", "aten"))
    state.libraries += [fallbacks, operators]  # registrations last as long as these do
    fallbacks.fallback(dispatch, "PrivateUse1")
    fallbacks.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")
    for op in (*COPIES, *RANGES):
        operators.impl(op, functools.partial(dispatch, op), "PrivateUse1")
    for op in (aten.linear.default, aten.conv2d.default):
        operators.impl(op, functools.partial(in_bf16, op), "AutocastPrivateUse1")
    torch.autograd.set_multithreading_enabled(False)
    torch.accelerator.synchronize = lambda *_: None

    cuda = SimpleNamespace(
        CUDAGraph=Graph,
        graph=capture,
        graph_pool_handle=lambda: None,
        Stream=stream,
        current_stream=stream,
        stream=contextlib.nullcontext,
        synchronize=lambda *_: None,
    )
    graphed_step.torch = SimpleNamespace(**vars(torch) | {"cuda": cuda})
    hardware.devices = lambda: ["sim:0", "cpu"]
