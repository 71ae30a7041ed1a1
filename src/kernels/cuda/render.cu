/* Render: a block to each pane, and a thread to each pixel. */
#include "kernels/cuda/kernel.cuh"
#include "kernels/lanes/single.h"

#include "kernels/lanes/render.h"

enum { THREADS = OSW_PANE * OSW_PANE };

OSW_KERNEL(render, THREADS) {
    __shared__ osw_pane pane;
    const int32_t left = blockIdx.x * OSW_PANE;
    const int32_t top = blockIdx.y * OSW_PANE;
    const int32_t thread = threadIdx.y * OSW_PANE + threadIdx.x;
    const int32_t cameras = args.frame.cameras;
    for (int32_t i = thread; i < cameras * OSW_PANE_TRIALS; i += THREADS) {
        const int32_t camera = i / OSW_PANE_TRIALS;
        const osw_trial_points points = osw_place_trials(&args, left, top, i % OSW_PANE_TRIALS);
        osw_try_camera(&args, camera, &points, &pane.trials[camera][i % OSW_PANE_TRIALS]);
    }
    __syncthreads();
    static_assert(OSW_CAMERAS <= 32, "one warp has a thread for each camera");
    if (thread < 32) {
        if (thread < cameras) {
            osw_sum_up_trials(&pane, thread);
        }
        __syncwarp();
        if (thread < cameras) {
            osw_cast_camera(&args, &pane, thread);
        }
    }
    __syncthreads();
    if (left + threadIdx.x < args.extent.width && top + threadIdx.y < args.extent.height) {
        osw_render_column(&args, &pane, left + threadIdx.x, top + threadIdx.y);
    }
}
