/* Objects that circle the centre. Each keeps one side towards it, and nothing on them is reddish,
 * so that a red post can still be told from all else. */
#include "simulate/world.h"

#include "geometry/pose.h"
#include "simulate/random.h"

/* Angles are whole steps, so that they stay exact at any frame. */
enum { STEPS_PER_DEGREE = 100, STEPS_PER_TURN = 360 * STEPS_PER_DEGREE };

static const osw_material materials[] = {
    {OSW_PATTERN_MOTTLED, {0.1F, 0.2F, 0.55F}, {0.5F, 0.72F, 0.95F}, 0.4F, false},
    {OSW_PATTERN_MOTTLED, {0.12F, 0.14F, 0.2F}, {0.4F, 0.44F, 0.52F}, 0.4F, false},
    {OSW_PATTERN_MOTTLED, {0.36F, 0.46F, 0.1F}, {0.8F, 0.92F, 0.4F}, 0.4F, false},
    {OSW_PATTERN_MOTTLED, {0.06F, 0.4F, 0.4F}, {0.6F, 0.92F, 0.86F}, 0.4F, false}};

typedef struct orbit {
    double range;
    int64_t start; /* in steps */
    int64_t speed; /* in steps a frame */
} orbit;

/* `middle` is the centre's place along the orbit's tangent, and its y. */
typedef struct part {
    osw_shape shape;
    double middle[2];
    double width;
    double height;
    int32_t material;
} part;

static const orbit walk = {1.2, -30L * STEPS_PER_DEGREE, 3L * STEPS_PER_DEGREE};
static const part figure[] = {{OSW_SHAPE_POST, {-0.11, OSW_FLOOR_Y - 0.4}, 0.17, 0.8, 1},
                              {OSW_SHAPE_POST, {0.11, OSW_FLOOR_Y - 0.4}, 0.17, 0.8, 1},
                              {OSW_SHAPE_POST, {0, OSW_FLOOR_Y - 1.13}, 0.44, 0.66, 0},
                              {OSW_SHAPE_BALL, {0, OSW_FLOOR_Y - 1.57}, 0.26, 0.26, 2}};

static void place(osw_world *world, const orbit *path, int64_t age, const part *piece) {
    const int64_t steps = (path->start + age % STEPS_PER_TURN * path->speed) % STEPS_PER_TURN;
    const double bearing = 2 * OSW_PI * (double)steps / STEPS_PER_TURN;
    const double cosine = cos(bearing);
    const double sine = sin(bearing);
    osw_world_add(
        world,
        (osw_solid){.shape = piece->shape,
                    .centre = {path->range * sine + piece->middle[0] * cosine, piece->middle[1],
                               path->range * cosine - piece->middle[0] * sine},
                    .half = {piece->width / 2, piece->height / 2, piece->width / 2},
                    .cosine = cosine,
                    .sine = sine,
                    .material = materials[piece->material]});
}

void osw_world_add_movers(osw_world *world, int32_t count, uint64_t seed, int64_t age) {
    for (size_t i = 0; count > 0 && i < sizeof figure / sizeof *figure; i++) {
        place(world, &walk, age, &figure[i]);
    }
    uint64_t random = ~seed;
    for (int32_t i = 1; i < count; i++) {
        /* The golden angle keeps any number of them apart at the start. */
        orbit path = {.start = walk.start + 13751L * i};
        path.range = osw_draw(&random, 1.05, 1.6);
        path.speed = (int64_t)(osw_draw(&random, 2, 4) * STEPS_PER_DEGREE) * (i % 2 == 0 ? 1 : -1);
        part ball = {.shape = OSW_SHAPE_BALL, .material = (i + 1) % 4};
        ball.middle[1] = osw_draw(&random, -0.5, 0.2);
        ball.width = ball.height = osw_draw(&random, 0.3, 0.44);
        place(world, &path, age, &ball);
    }
}
