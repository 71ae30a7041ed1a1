/* Arguments for speckle removal. */
#include "generators.h"
#include "planes.h"

void generate_speckle(trial *t, osw_speckle_args *args) {
    args->width = draw_setting(t, 1, 200, 1920);
    args->height = draw_setting(t, 1, 200, 1080);
    args->size = one_in(t, 12) ? INT32_MAX : draw_setting(t, 0, one_in(t, 4) ? 3000 : 40, 200);
    args->tolerance = draw_setting(t, 0, 3 * OSW_SUBSTEPS, OSW_SUBSTEPS);
    const plane_shape shape = {
        {args->width, args->height, 1}, {osw_match_pitch(args->width), args->height}, 0};

    const buffer *speckled = add_plane(t, "speckled", shape, sizeof(int32_t));
    const terrain ground = draw_terrain(t);
    const int32_t top = draw_setting(t, 1, one_in(t, 4) ? 1023 : 12, 12) * OSW_SUBSTEPS;
    /* Near 40 per cent of holes, patches of every size wind across tiles and bands. */
    const int32_t holes = draw_setting(t, 0, 45, 2);
    FOR_EACH_PLACE(shape, x, y, layer) {
        const int32_t match = draw(t, 0, INT16_MAX) << 16 | terrain_at(ground, x, y, layer, top);
        ((int32_t *)speckled->host)[osw_index(shape.layout, x, y, layer)] =
            draw(t, 0, 99) < holes ? OSW_NO_MATCH : match;
    }
    args->speckled = speckled->device;
    args->matches = result_plane(t, "matches", shape, sizeof(int32_t));

    const size_t count = osw_speckle_workspace(args->width, args->height);
    const buffer *workspace = add_buffer(t, "workspace", 0, count, sizeof(int32_t));
    set_role(workspace, 0, count * sizeof(int32_t), BYTE_UNDEFINED);
    args->workspace = workspace->device;
}
