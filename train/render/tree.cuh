/* A bounding volume hierarchy, for the shapes of a world and the triangles of a mesh. */
#pragma once

#include "maths.cuh"

#include <algorithm>
#include <vector>

struct alignas(16) Node {
    V low = triple(ENDLESS);
    int children = 0; /* the first of two, or 0 for a leaf */
    V high = triple(-ENDLESS);
    int item = 0;

    void cover(const Node &other) { low = least(low, other.low), high = most(high, other.high); }
    V middle() const { return (low + high) * 0.5F; }
    float area() const {
        const V side = high - low;
        return dot(side, {side.y, side.z, side.x});
    }
};

/* Below SAH_DEPTH nodes are halved, so that STACK_DEPTH holds up to 2^14 leaves. */
constexpr int SAH_DEPTH = 18, STACK_DEPTH = 32;

/* Puts the leaves under nodes[root], and takes further nodes from nodes[used] on. Splits follow
 * the surface area heuristic, in bins (Wald, 2007). */
inline void grow_tree(Node *first, Node *last, Node *nodes, int root, int &used, int depth = 0) {
    if (last - first == 1) {
        nodes[root] = *first;
        return;
    }
    Node whole, middles;
    for (const Node *leaf = first; leaf < last; leaf++) {
        whole.cover(*leaf);
        middles.cover({leaf->middle(), 0, leaf->middle()});
    }
    constexpr int BINS = 8;
    const V per_length = triple(BINS) / ((middles.high - middles.low) * 1.001F + triple(1e-9F));
    const auto bin = [&](const Node &leaf, int axis) {
        return int(((leaf.middle() - middles.low) * per_length)[axis]);
    };
    float best = ENDLESS;
    int best_axis = 0, best_bin = 0;
    for (int axis = 0; axis < 3 && depth < SAH_DEPTH && last - first > 2; axis++) {
        Node bins[BINS], before, after[BINS + 1];
        int counts[BINS] = {}, count = 0;
        for (const Node *leaf = first; leaf < last; leaf++) {
            bins[bin(*leaf, axis)].cover(*leaf), counts[bin(*leaf, axis)]++;
        }
        for (int k = BINS - 1; k > 0; k--) {
            after[k] = after[k + 1], after[k].cover(bins[k]);
        }
        for (int k = 1; k < BINS && (count += counts[k - 1]) < last - first; k++) {
            before.cover(bins[k - 1]);
            const float cost = before.area() * count + after[k].area() * (last - first - count);
            if (cost < best) {
                best = cost, best_axis = axis, best_bin = k;
            }
        }
    }
    Node *split = best_bin == 0 ? first + (last - first) / 2
                                : std::partition(first, last, [&](const Node &leaf) {
                                      return bin(leaf, best_axis) < best_bin;
                                  });
    whole.children = used, used += 2;
    nodes[root] = whole;
    grow_tree(first, split, nodes, whole.children, used, depth + 1);
    grow_tree(split, last, nodes, whole.children + 1, used, depth + 1);
}

/* Visits the items, nearest first, whose nodes' `entry` is below `limit`. A visit may lower it.
 * A warp's threads all reach a leaf before any visits one (Aila and Laine's while-while, 2009). */
template <class Entry, class Visit>
DEVICE void walk(const Node *nodes, int root, const float &limit, Entry entry, Visit visit) {
    struct alignas(8) {
        int node;
        float entry;
    } stack[STACK_DEPTH + 1];
    int depth = 1;
    stack[0] = {-1, -1};
    const auto pop = [&] {
        while (stack[--depth].entry >= limit) {
        }
        return stack[depth].node;
    };
    for (int at = root;; at = pop()) {
        while (at >= 0 && nodes[at].children != 0) {
            const int first = nodes[at].children;
            const float a = entry(nodes[first]), b = entry(nodes[first + 1]);
            if (most(a, b) < limit) {
                stack[depth++] = {first + (a <= b), most(a, b)};
            }
            at = least(a, b) < limit ? first + (a > b) : pop();
        }
        if (at < 0) {
            return;
        }
        visit(nodes[at].item);
    }
}

/* Kept finite, since 0 × infinity would lose a ray that runs in a box's face. */
DEVICE V reciprocal(V a) {
    const auto of = [](float x) { return 1 / (fabsf(x) < 1e-12F ? 1e-12F : x); };
    return {of(a.x), of(a.y), of(a.z)};
}

template <class Visit>
DEVICE void walk_ray(const Node *nodes, int root, V origin, V ray, const float &limit,
                     Visit visit) {
    const V slowness = reciprocal(ray);
    const auto entry = [&](const Node node) {
        const V a = (node.low - origin) * slowness, b = (node.high - origin) * slowness;
        const float enter = most(most(least(a, b)), 0);
        return enter <= least(most(a, b)) * 1.00001F ? enter : ENDLESS;
    };
    walk(nodes, root, limit, entry, visit);
}
