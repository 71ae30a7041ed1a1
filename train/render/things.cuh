/* Random materials, and the things that stand in any place. Lengths are about metres. */
#pragma once

#include "world.cuh"

struct Workshop {
    World &world;
    Random r;
    /* The world's style: the shares of blank and of glossy things, and how far hues stray. */
    float blank = r.even(-0.15F, 0.55F), glossy = r.even(0, 0.5F), colourful = r.scale(0.15F, 0.9F);
    /* The frame of the thing being built, and how near the origin its parts may come. */
    V origin = {};
    Axes axes = {};
    float size = 1, clearance = 0;

    void move_to(V to, Axes turned = {}, float scale = 1) {
        origin = to, axes = turned, size = scale;
    }

    void add(Shape shape) {
        shape.centre = origin + axes * shape.centre * size;
        shape.half = shape.half * size, shape.axes = axes * shape.axes;
        shape.material.period *= size,
            shape.material.frequency = shape.material.frequency * (1 / size);
        shape.variant = shape.variant < 0 ? r.below(VARIANTS) : shape.variant;
        const bool exists = least(shape.half) > 0;
        /* Faces in one plane would flicker between each other from pixel to pixel. */
        shape.half += triple(r.even(0, 3e-4F) * clearance);
        if (exists && world.shape_count < MAX_SHAPES && shape.gap({}) >= clearance) {
            world.shapes[world.shape_count++] = shape;
        }
    }

    void rod(V from, V to, float radius, const Material &material, Form form = ROD) {
        add({form,
             (from + to) * 0.5F,
             {radius, length(to - from) / 2, radius},
             material,
             along(to - from)});
    }

    V colour() {
        const float grey = r.chance(0.45F) ? r.even(0.3F, 0.85F) : r.scale(0.025F, 0.4F);
        const float strength = colourful * square(r.even(0.1F, 1.3F)), warmth = r.even(-0.2F, 0.9F);
        return least(exponential((r.normals() * 0.7F + V{1, 0, -1.4F} * warmth) * strength) * grey,
                     triple(0.9F));
    }

    /* For a surface about `extent` across. */
    Material paint(float extent, float more_blank = 0, float more_gloss = 0) {
        Material m = {uint32_t(r.bits()), colour(), colour()};
        const bool is_blank = r.chance(blank + more_blank);
        m.persistence = r.even(0.8F, 1.3F);
        m.grain = (is_blank ? r.scale(0.005F, 0.08F) : r.scale(0.1F, 0.7F)) /
                  most(powf(m.persistence, 4), 1);
        m.frequency = triple(r.scale(2, 20) / extent);
        if (r.chance(0.3F)) { /* wood, brushed metal, streaks of rain */
            const float stretch = r.scale(0.03F, 0.4F);
            m.frequency = m.frequency * (r.chance(0.5F) ? V{1, stretch, 1} : V{stretch, 1, 1}) * 2;
        }
        if (r.chance(is_blank ? 0.2F : 0.65F)) {
            const Pattern patterns[] = {TILES, TILES, STRIPES, DEAD_LEAVES, DEAD_LEAVES, WRITING};
            decorate(m, patterns[r.below(6)], extent);
            m.ink = mix(m.colour, m.ink, is_blank ? r.scale(0.03F, 0.3F) : r.even(0.3F, 1));
            m.variety *= is_blank ? 0.05F : 1;
        }
        if (r.chance(glossy + more_gloss)) {
            m.mirror = r.chance(0.06F) ? r.even(0.3F, 0.8F) : r.scale(0.02F, 0.1F);
            m.roughness = m.mirror < 0.3F  ? r.scale(0.008F, 0.3F)
                          : r.chance(0.5F) ? 0
                                           : r.even(0.1F, 0.3F);
        }
        return m;
    }

    void decorate(Material &m, Pattern pattern, float extent) {
        m.pattern = pattern;
        m.period = extent * (pattern == DEAD_LEAVES ? r.scale(0.1F, 1.5F) : r.scale(0.03F, 0.4F));
        m.aspect = pattern == TILES && r.chance(0.5F) ? 1 : r.scale(1.5F, 6);
        m.duty = pattern == TILES ? r.scale(0.01F, 0.2F) : r.scale(0.12F, 0.8F);
        m.variety = r.chance(0.2F) ? 0 : r.scale(0.05F, 0.6F);
    }

    Material picture(float extent) {
        Material m = paint(extent, -1);
        decorate(m, r.chance(0.7F) ? DEAD_LEAVES : WRITING, 2 * extent);
        return m;
    }

    Material glass(float clear) {
        Material m = paint(1, 1);
        m.mirror = r.scale(0.04F, 0.2F), m.roughness = 0, m.clear = clear;
        m.colour = clear > 0 ? m.colour : m.colour * 0.05F;
        return m;
    }

    Material glowing(float power) {
        Material m;
        m.colour = exponential(r.normals() * 0.08F) * 0.8F, m.glow = power;
        return m;
    }

    Material greenery() {
        Material m = paint(0.5F, -1);
        m.pattern = PLAIN, m.colour = V{0.08F, 0.15F, 0.04F} * exponential(r.normals() * 0.35F);
        return m;
    }

    /* A flat thing on the plane z = 0: a picture, screen, mirror, door or pane. */
    void panel(V centre, V half) {
        const int kind = r.below(10);
        Material face = kind < 4   ? picture(half.x)
                        : kind < 8 ? paint(half.x, 0.3F, 0.3F)
                                   : glass(0);
        face.glow = kind == 0 ? r.scale(0.5F, 4) : 0;
        face.mirror = kind == 9 ? 0.85F : face.mirror;
        add({BOX, centre, half, face});
        const float frame = r.even(-0.03F, 0.06F);
        if (frame > 0) {
            add({BOX, centre, {half.x + frame, half.y + frame, half.z * 0.8F}, paint(1)});
        }
    }

    /* One small thing of any form, or a cluster. */
    void oddment(V centre, V half, Axes turned) {
        const Form forms[] = {BOX,     BOX,  BOX,  BOX,  BALL, ROD,   ROD,   RING,   CUSHION,
                              CUSHION, LUMP, LUMP, VASE, VASE, CABLE, DRAPE, LEAVES, TWIGS};
        const Form form = forms[r.below(sizeof forms / sizeof *forms)];
        half = half * (form == RING    ? V{1, 0.2F, 1}
                       : form == DRAPE ? V{1.5F, 1.5F, 0.25F}
                                       : triple(1));
        const float extent = 2 * most(half);
        add({form, centre, half,
             r.chance(0.03F)  ? glass(0.8F)
             : r.chance(0.2F) ? picture(extent)
                              : paint(extent),
             turned});
        while (r.chance(0.4F)) {
            const V part = half * r.scales(0.15F, 0.7F);
            add({forms[r.below(15)], centre + turned * (unit(r.normals()) * half), part,
                 paint(extent), turned});
        }
    }

    /* The rest stand on y = 0. */
    void clutter(V middle, V half, int most_things, float height) {
        for (int i = r.below(most_things + 1); i > 0; i--) {
            const V own = r.scales(0.35F, 1) * height;
            const V at = middle + V{r.even(-half.x, half.x), own.y, r.even(-half.z, half.z)};
            oddment(at, own, r.heading());
        }
    }

    void table(V half, float height, bool is_chair) {
        const Material top = r.chance(0.05F) ? glass(0.85F) : paint(1, 0, 0.2F),
                       legs = paint(1, 0.4F);
        const float thick = r.scale(0.008F, 0.035F);
        const Form form = r.chance(0.5F) ? ROD : BOX;
        add({is_chair ? CUSHION : r.chance(0.2F) ? ROD : BOX, {0, height, 0}, half, top});
        for (int i = 0; i < 4; i++) {
            const V foot = V{i % 2 ? 0.8F : -0.8F, 0, i / 2 ? 0.8F : -0.8F} * half;
            rod(foot, foot + V{0, is_chair && i / 2 ? 2 * height : height, 0}, thick, legs, form);
        }
        if (is_chair) {
            add({CUSHION,
                 {0, 1.75F * height, 0.8F * half.z},
                 {half.x, r.even(0.04F, 0.2F), 0.025F},
                 top});
        } else {
            clutter({0, height + half.y, 0}, half, 8, r.scale(0.06F, 0.22F));
        }
    }

    void shelves(V half) {
        const Material boards = paint(1);
        const float pitch = r.even(0.25F, 0.5F);
        for (const float side : {-half.x, half.x}) {
            add({BOX, {side, half.y, 0}, {0.015F, half.y, half.z}, boards});
        }
        for (float y = 0.05F; y < 2 * half.y; y += pitch) {
            add({BOX, {0, y, 0}, {half.x, 0.012F, half.z}, boards});
            const bool books = r.chance(0.4F);
            for (float x = r.even(-half.x, half.x), width = 0; books && x < half.x - 0.1F;
                 x += 2 * width) {
                width = r.scale(0.012F, 0.05F);
                const float height = pitch * r.even(0.25F, 0.45F);
                add({BOX,
                     {x + width, y + height, 0},
                     {width, height, half.z * r.even(0.6F, 0.9F)},
                     paint(0.2F)});
            }
            clutter({0, y, 0}, half * 0.8F, books ? 0 : 4, pitch * 0.4F);
        }
    }

    /* Slats, railings, blinds or a grid, on the plane z = 0. */
    void fence(V centre, float width, float height) {
        const Material material = paint(1, 0.4F);
        const float pitch = most(r.scale(0.06F, 0.4F), most(width, height) / 25);
        const float thick = pitch * r.scale(0.03F, 0.35F);
        const Form form = r.chance(0.5F) ? ROD : BOX;
        const int kind = r.below(4);
        for (float x = -width; x <= width * 1.001F; x += kind == 0 ? width : pitch) {
            rod(centre + V{x, -height, 0}, centre + V{x, height, 0}, thick, material, form);
        }
        for (float y = height; y >= -height; y -= kind < 2 ? pitch : 1.7F * height) {
            rod(centre + V{-width, y, thick / 2}, centre + V{width, y, thick / 2}, thick, material,
                form);
        }
    }

    void plant(float height) {
        const float width = height * r.even(0.2F, 0.45F);
        const Material leaves = greenery();
        add({TWIGS, {0, height / 2, 0}, {width, height / 2, width}, paint(1, -1), r.heading()});
        for (int i = r.below(7); i > 0; i--) {
            const V at = V{0, 0.7F * height, 0} + r.normals() * (0.35F * width);
            add({LEAVES, at, r.scales(0.5F, 1) * width, leaves, r.tumble(),
                 height > 2 ? 6 + r.below(2) : -1});
        }
    }

    void person() {
        const Material top = paint(0.6F, 0, -1), legs = paint(0.6F, 0.2F, -1);
        add({LUMP, {0, 1.6F, 0}, {0.1F, 0.13F, 0.11F}, paint(0.2F, 0.3F, -1), {}, 0});
        add({CUSHION, {0, 1.16F, 0}, {0.2F, 0.33F, 0.12F}, top, {}, 6});
        for (const float side : {-1.F, 1.F}) {
            const V elbow = V{0.28F * side, 1.12F, 0} + r.normals() * 0.06F;
            rod({0.1F * side, 1, 0}, {0.14F * side, -0.05F, 0.15F * r.normal()}, 0.085F, legs,
                CUSHION);
            rod({0.2F * side, 1.45F, 0}, elbow, 0.055F, top, CUSHION);
            rod(elbow + V{0, 0.04F, 0}, elbow + unit(r.normals() - V{0, 1, 0}) * 0.4F, 0.04F, top,
                CUSHION);
        }
    }

    void car() {
        const Material body = paint(2, 1, 1), tyres = {0, triple(0.02F)};
        const float reach = r.even(1.8F, 2.6F), roof = r.even(0.35F, 0.8F);
        add({CUSHION, {0, 0.6F, 0}, {0.9F, 0.4F, reach}, body, {}, 1});
        add({CUSHION, {0, 0.95F, -0.2F}, {0.8F, roof + 0.2F, 0.6F * reach}, glass(0), {}, 2});
        for (int i = 0; i < 4; i++) {
            const V side = {i % 2 ? 1.F : -1.F, 1, i / 2 ? reach : -reach};
            add({RING,
                 side * V{0.82F, 0.33F, 0.62F},
                 {0.33F, 0.12F, 0.33F},
                 tyres,
                 roll(PI / 2),
                 6});
            add({CUSHION, side * V{0.55F, 0.7F, 0.95F}, {0.17F, 0.07F, 0.1F}, picture(0.3F)});
        }
    }

    void furniture() {
        const V half = r.scales(0.25F, 0.9F);
        switch (r.below(13)) {
        case 0:
        case 1:
            return table({half.x + 0.2F, 0.02F, half.z}, r.even(0.45F, 0.9F), false);
        case 2:
        case 3:
            return table({0.23F, 0.03F, 0.23F}, 0.45F, true);
        case 4:
        case 5:
            return shelves({half.x, half.y + 0.3F, 0.17F});
        case 6: /* a cabinet */
            add({BOX, {0, half.y, 0}, half, paint(1)});
            panel({0, half.y, -half.z}, half * V{0.85F, 0.85F, 0.02F});
            return clutter({0, 2 * half.y, 0}, half, 3, 0.15F);
        case 7: { /* a sofa */
            const Material cloth = paint(1, 0, -0.2F);
            add({CUSHION, {0, 0.22F, 0}, {half.x + 0.3F, 0.22F, 0.42F}, cloth});
            add({CUSHION, {0, 0.5F, 0.35F}, {half.x + 0.3F, 0.42F, 0.14F}, cloth});
            return clutter({0, 0.35F, 0}, {half.x, 0, 0.2F}, 2, 0.22F);
        }
        case 8:
            return add({VASE, {0, 0.15F, 0}, triple(0.17F), paint(0.4F)}),
                   plant(r.even(0.6F, 1.9F));
        case 9:
            return person();
        case 10:
            return fence({0, 1.5F * half.y, 0}, 2 * half.x, 1.5F * half.y);
        case 11: /* a partition, or a curtain */
            return add({r.chance(0.4F) ? DRAPE : BOX,
                        {0, 1.1F, 0},
                        {1.5F * half.x, 1.1F, 0.05F},
                        r.chance(0.15F) ? glass(r.even(0.3F, 0.9F)) : paint(2)});
        default:
            return clutter({}, half, 7, r.scale(0.12F, 0.5F));
        }
    }
};
