"""PyTorch's, CuPy's and JAX's arrays, as far as they are installed. Streams need a GPU."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from samples import assert_same, cameras, rgb_frame, shifted_pair

import omnisweep

LONG = 1_000_000_000  # a GPU's cycles


def need_gpu():
    if "cuda:0" not in omnisweep.devices():
        pytest.skip("there is no GPU")


@pytest.fixture(params=["torch cpu", "torch cuda", "cupy cuda", "jax cpu", "jax cuda"])
def convert(request):
    name, device = request.param.split()
    if device == "cuda":
        need_gpu()
    library = pytest.importorskip(name)
    if name == "jax":
        return partial(library.device_put, device=library.devices(device)[0])
    return partial(library.as_tensor, device=device) if name == "torch" else library.asarray


@pytest.fixture
def torch():
    need_gpu()
    return pytest.importorskip("torch")


def every_call(ring, convert):
    """Returns all their arrays."""
    images = [convert(image) for image in rgb_frame(ring)]
    left, right = (convert(image) for image in shifted_pair())
    deep = [convert(image * np.uint16(257)) for image in shifted_pair()]
    mask = convert(shifted_pair()[0][..., 0] > 9)
    return [
        *omnisweep.stitch(ring / "rig.json", images, width=128),
        *omnisweep.stitch(ring, images, width=128, bgr=True),
        *omnisweep.stereo(left, right, left_mask=mask)[:2],
        *omnisweep.stereo(left[:, 8:], right[:, 8:], disparities=16)[:2],
        *omnisweep.stereo(left[:, ::2, 1], right[:, ::2, 1], disparities=16)[:2],
        *omnisweep.stereo(*deep, disparities=16, bgr=True)[:2],
        omnisweep.corners(images[0], max_corners=20),
        omnisweep.overlap([left, right], [mask, None], [(0, 0), (9, 3)], (50, 99), view="pair"),
        *omnisweep.rays(*map(convert, cameras()), shape=(6, 8)),
    ]


def test_results_are_of_the_inputs_kind_and_equal_numpys(ring, convert):
    results = every_call(ring, convert)
    like = convert(np.zeros(1, np.uint8))
    assert all(type(result) is type(like) and result.device == like.device for result in results)
    assert_same(results, every_call(ring, np.asarray))
    images = rgb_frame(ring)
    assert repr(omnisweep.check(ring, map(convert, images))) == repr(omnisweep.check(ring, images))


def test_a_wrong_device_is_named(torch):
    left, right = (torch.as_tensor(image) for image in shifted_pair())
    with pytest.raises(ValueError, match="right must be on cuda:0, like the first array, not on"):
        omnisweep.stereo(left.cuda(), right, disparities=16)
    with pytest.raises(ValueError, match="left must be on the CPU, not on cuda:0"):
        omnisweep.stereo(left.cuda(), right.cuda(), disparities=16, device="cpu")


def test_host_arrays_use_the_gpu_and_pinned_results_are_complete(torch):
    pair = shifted_pair()
    plan = omnisweep.StereoMatcher(disparities=16)
    wanted = plan(*pair)
    assert plan.device == "cuda:0"
    left, right, *out = (torch.tensor(array).pin_memory() for array in (*pair, *wanted[:2]))
    torch.cuda._sleep(LONG // 4)
    assert_same(plan(left, right, out=[*(array.zero_() for array in out), None]), wanted)


def jobs(ring, convert):
    """Calls that must not wait, each with its inputs."""
    rig = omnisweep.Rig.read(ring)
    stitcher, detector = omnisweep.Stitcher(rig, width=128), omnisweep.CornerDetector(max_corners=9)
    calls = [
        (lambda *images: stitcher(images), rgb_frame(ring)),
        (lambda *images: omnisweep.stitch(rig, images, width=128, bgr=True), rgb_frame(ring)),
        (omnisweep.StereoMatcher(), shifted_pair()),
        (partial(omnisweep.stereo, disparities=16), shifted_pair()),
        (detector, rgb_frame(ring)[:1]),
        (
            lambda *two: [omnisweep.overlap(two, None, [(0, 0)] * 2, (9, 9), view="error")],
            shifted_pair(),
        ),
        (partial(omnisweep.rays, shape=(6, 8)), cameras()),
    ]
    return [(call, [convert(array) for array in arrays]) for call, arrays in calls]


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_calls_queue_on_the_callers_stream(ring, torch, name):
    if name == "cupy":
        cupy = pytest.importorskip("cupy")
        own = cupy.cuda.Stream(non_blocking=True)
        stream, convert = torch.cuda.ExternalStream(own.ptr), cupy.asarray
    else:
        stream, convert = torch.cuda.Stream(), partial(torch.as_tensor, device="cuda")
        own = torch.cuda.stream(stream)
    with own:
        for call, arrays in jobs(ring, convert):
            wanted = call(*arrays)
            late = [array * 0 for array in arrays]
            call(*late)
            late[0][...] = late[0] * 0  # loads the kernels of the copies below, which waits
            with torch.cuda.stream(stream):
                torch.cuda._sleep(LONG // 2)
            for target, array in zip(late, arrays, strict=True):
                target[...] = array
            result = call(*late)
            assert not stream.query()
            assert_same(result, wanted)


def test_jax_waits_for_inputs_and_results_without_blocking(ring):
    need_gpu()
    jax = pytest.importorskip("jax")

    @jax.jit
    def slowly(arrays, matrix):
        product = jax.lax.fori_loop(0, 300, lambda _, m: jax.numpy.tanh(m @ m), matrix)
        return [array + (product[0, 0] > 2).astype(array.dtype) for array in arrays]

    matrix = jax.numpy.ones((8192, 8192))
    for call, arrays in jobs(ring, jax.numpy.asarray):
        wanted = jax.block_until_ready(call(*arrays))
        jax.block_until_ready(call(*slowly(arrays, matrix)))
        late = slowly(arrays, matrix)
        result = call(*late)
        assert not late[0].is_ready()
        del late
        assert_same([None if array is None else array + 0 for array in result], wanted)


def test_calls_are_captured_in_a_graph(ring, torch):
    for call, arrays in jobs(ring, partial(torch.as_tensor, device="cuda")):
        wanted = call(*arrays)
        fixed = [torch.zeros_like(array) for array in arrays]
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = call(*fixed)
        for target, array in zip(fixed, arrays, strict=True):
            target.copy_(array)
        for count in range(1, 7):  # more plans than are kept
            omnisweep.stereo(*(torch.tensor(a).cuda() for a in shifted_pair()), disparities=count)
        graph.replay()
        assert_same(result, wanted)


def test_threads_share_a_plan_on_their_own_streams(torch):
    pairs = [shifted_pair(seed, (720, 1280), seed) for seed in range(4)]
    plan = omnisweep.StereoMatcher(disparities=128)
    wanted = [plan(*pair) for pair in pairs]

    def work(pair, expected):
        with torch.cuda.stream(torch.cuda.Stream()):
            left, right = (torch.tensor(image).cuda() for image in pair)
            for result in [plan(left, right) for _ in range(20)]:
                assert_same(result, expected)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, pairs, wanted))
