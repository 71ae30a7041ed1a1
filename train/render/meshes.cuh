/* The curved and organic forms: random meshes, made once for a seed and shared by its worlds. */
#pragma once

#include "tree.cuh"

/* Every form fills the cube from -1 to 1. The first three are exact, and the others meshes. */
enum Form { BOX, BALL, ROD, RING, CUSHION, LUMP, VASE, CABLE, DRAPE, LEAVES, TWIGS, GRASS, FORMS };
constexpr int VARIANTS = 8;
constexpr int MAX_TRIANGLES = 2464 * VARIANTS * (FORMS - RING); /* as if all were lumps */

struct Triangle {
    V corners[3], normals[3];
};

struct Meshes {
    int roots[FORMS][VARIANTS];
    Node nodes[2 * MAX_TRIANGLES];
    Triangle triangles[MAX_TRIANGLES];
};

struct Modeller {
    Random random;
    std::vector<Triangle> triangles;

    /* `point` takes u and v from 0 to 1. */
    template <class Point> void surface(int columns, int rows, Point point) {
        std::vector<V> points, normals;
        for (int i = 0; i < (columns + 1) * (rows + 1); i++) {
            const float u = float(i % (columns + 1)) / columns, v = float(i / (columns + 1)) / rows;
            const float step = 0.01F, inside = clamp(v, step, 1 - step); /* poles have no tangent */
            points.push_back(point(u, v));
            normals.push_back(unit(cross(point(u + step, inside) - point(u - step, inside),
                                         point(u, inside + step) - point(u, inside - step))));
        }
        for (int i = 0; i < columns * rows; i++) {
            const int a = i + i / columns, c = a + columns + 2;
            for (const int b : {a + 1, c - 1}) {
                triangles.push_back(
                    {{points[a], points[b], points[c]}, {normals[a], normals[b], normals[c]}});
            }
        }
    }

    static V round(float u) { return {cosf(2 * PI * u), 0, sinf(2 * PI * u)}; }
    static V globe(float u, float v) { return round(u) * sinf(PI * v) + V{0, cosf(PI * v), 0}; }

    void twig(V from, V reach, float radius, int forks) {
        const Axes axes = along(reach);
        surface(5, 1, [&](float u, float v) {
            return from + reach * v + axes * round(u) * (radius * (1 - 0.35F * v));
        });
        for (int i = 0; i < 3 && forks > 0; i++) {
            const V bent = unit(reach) + random.normals() * 0.45F + V{0, 0.15F, 0};
            twig(from + reach * (1 - 0.2F * i), unit(bent) * (length(reach) * 0.72F), radius * 0.6F,
                 forks - 1);
        }
    }

    /* Higher variants are rounder, rougher or finer. */
    void model(Form form, int variant) {
        const uint32_t seed = random.bits();
        const float grade = variant / (VARIANTS - 1.F);
        const auto rough = [&](V at) {
            return noise(seed, at) + (0.1F + 0.3F * grade) * noise(~seed, at * 2.7F);
        };
        if (form == RING) { /* a torus: its tube's radius is (variant + 1) / 20 of the whole's */
            const float tube = (variant + 1) / 20.F;
            surface(48, 12, [&](float u, float v) {
                return round(u) * (1 - tube + tube * round(v).x) + V{0, round(v).z, 0};
            });
        } else if (form == CUSHION) { /* a superellipsoid */
            const float power = mix(10.F, 2.6F, sqrtf(grade));
            surface(40, 24, [&](float u, float v) {
                const V p = globe(u, v), a = magnitude(p);
                return p * powf(powf(a.x, power) + powf(a.y, power) + powf(a.z, power), -1 / power);
            });
        } else if (form == LUMP) {
            surface(44, 28, [&](float u, float v) {
                return globe(u, v) * expf(0.4F * rough(globe(u, v) * (1 + grade)));
            });
        } else if (form == VASE) {
            surface(28, 20, [&](float u, float v) {
                return round(u) * expf(rough({3 * v, 0, 0})) * least(20 * v, 1) +
                       V{0, most(v, 0.05F), 0};
            });
        } else if (form == CABLE) {
            const auto path = [&](float v) {
                return V{rough({4 * v, 0, 0}), rough({4 * v, 9, 0}), rough({4 * v, 0, 9})};
            };
            const float radius = 0.006F + 0.05F * square(grade);
            surface(5, 120, [&](float u, float v) {
                return path(v) + along(path(v + 0.01F) - path(v)) * round(u) * radius;
            });
        } else if (form == DRAPE) { /* folds that hang along y, up to hills that run no way */
            surface(44, 28, [&](float u, float v) {
                return V{u, v, rough({u * (12 - 8 * grade), v * (1 + 3 * grade), 0})};
            });
        } else if (form == TWIGS) {
            twig({0, 0, 0}, {0, 1, 0}, 0.03F + 0.06F * grade, 4);
        }
        const int leaves = 30 * powf(40, grade), blades = 15 * powf(16, grade);
        for (int i = 0; form == LEAVES && i < leaves; i++) {
            const V way = unit(random.normals());
            const V at = way * (sqrtf(random.even()) * expf(0.5F * rough(way * 2)));
            const float size = random.even(1.3F, 2.6F) / sqrtf(leaves);
            const Axes axes = random.tumble();
            const int sides = leaves < 200 ? 6 : 1; /* small leaves are diamonds */
            surface(1, sides, [&](float u, float v) {
                const V leaf = sides > 1 ? V{(u - 0.5F) * sinf(PI * v), 2 * v - 1, square(v - 0.5F)}
                                         : V{0.6F * (u - v), u + v - 1, 0};
                return at + axes * leaf * size;
            });
        }
        for (int i = 0; form == GRASS && i < blades; i++) {
            const V foot = random.normals() * V{0.25F, 0, 0.25F}, lean = random.normals() * 0.25F;
            const V side = round(random.even()) * (0.25F / sqrtf(blades));
            surface(1, 4, [&](float u, float v) {
                return foot + V{0, v, 0} + lean * (v * v) + side * (u * (1 - v * v));
            });
        }
    }
};

inline void make_meshes(uint64_t seed, Meshes &meshes) {
    int nodes = 0, count = 0;
    Random seeds{seed};
    for (int i = RING * VARIANTS; i < FORMS * VARIANTS; i++) {
        Modeller modeller{{seeds.bits()}, {}};
        modeller.model(Form(i / VARIANTS), i % VARIANTS);
        const auto bounds = [](const Triangle &triangle, int item) {
            const auto [a, b, c] = triangle.corners;
            return Node{least(a, least(b, c)), 0, most(a, most(b, c)), item};
        };
        Node whole;
        for (const Triangle &triangle : modeller.triangles) {
            whole.cover(bounds(triangle, 0));
        }
        const V half = (whole.high - whole.low) * 0.5F;
        std::vector<Node> leaves;
        for (Triangle triangle : modeller.triangles) {
            for (int k = 0; k < 3; k++) {
                triangle.corners[k] = (triangle.corners[k] - whole.middle()) / half;
                triangle.normals[k] = unit(triangle.normals[k] * half);
            }
            leaves.push_back(bounds(triangle, count));
            meshes.triangles[count++] = triangle;
        }
        const int root = meshes.roots[i / VARIANTS][i % VARIANTS] = nodes++;
        grow_tree(leaves.data(), leaves.data() + leaves.size(), meshes.nodes, root, nodes);
    }
}
