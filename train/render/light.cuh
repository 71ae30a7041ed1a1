/* The light along a ray. Nothing is sampled at random but rough reflections: a renderer's own
 * noise would be a flaw for a network to learn. */
#pragma once

#include "world.cuh"

DEVICE V sky(const World &world, V ray, float spread) {
    const float height = fabsf(ray.y) + 0.12F;
    const float cloud =
        fractal(world.seed, V{ray.x, 0, ray.z} * (1 / height), spread / square(height), 0.55F, 6);
    const V clear = mix(world.horizon, world.zenith, sqrtf(fabsf(ray.y)));
    const Lamp &sun = world.lamps[0];
    const float halo = 1e-3F / (1.0002F - least(dot(ray, unit(sun.position)), 1));
    return mix(clear, triple(luma(world.horizon) * 1.4F), ease(0.3F + cloud) * world.clouds) +
           sun.colour * (halo * (1 + 8 * halo));
}

/* Ambient occlusion, from how far the shapes' boxes reach into a ball that rests on the surface
 * (after Evans, 2006). It shades blank walls towards their corners, and grounds what stands. */
OUT_OF_LINE float openness(const World &world, int own, V point, V normal) {
    const V centre = point + normal * world.shade_reach;
    const auto entry = [&](const Node &node) {
        return length(most(most(node.low - centre, centre - node.high), triple(0)));
    };
    float open = 1;
    walk(world.nodes, 0, world.shade_reach, entry, [&](int index) {
        const Shape &shape = world.shapes[index];
        const float girth = dot(shape.half, triple(1)) - most(shape.half) - least(shape.half);
        const float radius = least(girth, world.shade_reach);
        const float solidity = shape.form == BOX                            ? 0.5F
                               : shape.form == CABLE || shape.form == TWIGS ? 0
                                                                            : 0.3F;
        if (index != own && shape.material.clear + shape.material.glow == 0) {
            open *= 1 - solidity * square(clamp(1 - shape.gap(point + normal * radius) / radius));
        }
    });
    return 0.12F + 0.88F * open;
}

struct Sample {
    V origin, ray;
    float spread; /* the angle that it stands for */
    V on_lamp;    /* its share of each lamp, the same for all pixels */
    V scatter;    /* and of a rough reflection */
};

/* A rougher surface than this has a sheen and highlights, but no mirror image. */
constexpr float SATIN = 0.06F;

struct Surface {
    V point, normal, light;
    float reflectance;
};

/* What a surface sends back, but for its mirror image. Only a `direct` view has shadows. */
OUT_OF_LINE Surface shade(Scene scene, const Sample &sample, const Hit &hit, float width,
                          bool direct) {
    const World &world = *scene.world;
    const Shape &shape = world.shapes[hit.shape];
    const Material &material = shape.material;
    const V point = sample.origin + sample.ray * hit.distance,
            own_normal = unit(hit.normal / shape.half);
    V normal = shape.axes * own_normal;
    normal = dot(normal, sample.ray) > 0 ? normal * -1 : normal;
    const float facing = clamp(-dot(normal, sample.ray), 0.01F, 1);
    /* A slanted pixel is long. This width lies between its two sides, nearer the longer. */
    const V colour = albedo(material, into(shape.axes, point - shape.centre), own_normal,
                            width * powf(facing, -0.7F));
    const V lifted = point + normal * (1e-4F * (1 + length(point)));
    const float open = direct ? openness(world, hit.shape, lifted, normal) : 0.8F;
    const float patches = expf(world.patchiness * noise(world.seed, point * 0.3F + normal * 0.6F));
    V diffuse = world.ambient * (open * patches * (1 + 0.3F * normal.y)),
      highlights = diffuse * (material.roughness < SATIN ? 0 : 0.4F);
    for (int i = 0; i < world.lamp_count; i++) {
        const Lamp &lamp = world.lamps[i];
        const V to = lamp.position - point, way = unit(to);
        /* Lamps are scaled to their light at the origin; the inverse square is softened. */
        const float home = dot(lamp.position, lamp.position),
                    core = 0.3F * home + square(lamp.radius);
        float power = most(dot(normal, way), 0) * (home + core) / (dot(to, to) + core);
        if (i >= world.shadow_count) {
            power *= open;
        } else if (direct && power > 0) {
            /* A mesh's flat triangles would shade its smooth normals. */
            const V start = lifted + normal * (shape.form < RING ? 0 : 0.02F * least(shape.half));
            const V aim = to + along(lamp.position) * sample.on_lamp * lamp.radius;
            power *= trace(scene, start, unit(aim), length(aim) - lamp.radius, true).shape < 0;
        } else {
            power *= i == 0 ? 0.15F : 0.6F; /* the sun is mostly hidden, and lamps mostly not */
        }
        const float lobe = square(material.roughness + 0.04F + 0.3F * lamp.radius / length(to));
        const float miss = 1 - dot(normal, unit(way - sample.ray));
        diffuse += lamp.colour * power;
        highlights += lamp.colour * (power * 0.25F * lobe / square(lobe + 2 * miss)); /* GGX */
    }
    /* Schlick's approximation. */
    const float grazing = least(12 * material.mirror, 1 - material.mirror) *
                          square(square(1 - facing)) * (1 - facing);
    const float reflectance = material.mirror + grazing;
    const V body =
        colour * (diffuse + triple(material.glow)) * ((1 - reflectance) * (1 - material.clear));
    return {lifted, normal, body + highlights * reflectance, reflectance};
}

DEVICE V radiance(Scene scene, Sample sample, float &distance) {
    constexpr int PANES = 3; /* how many surfaces deep a ray goes through glass */
    const World &world = *scene.world;
    V light = {};
    float share = 1, travelled = 0;
    for (int pane = 0; pane < PANES && share > 0; pane++) {
        const Hit hit = trace(scene, sample.origin, sample.ray);
        distance = pane == 0 ? hit.distance : distance;
        if (hit.shape < 0) {
            return light + sky(world, sample.ray, sample.spread) * share;
        }
        travelled += hit.distance;
        const Material &material = world.shapes[hit.shape].material;
        const Surface surface = shade(scene, sample, hit, travelled * sample.spread, true);
        light += surface.light * share;
        if (material.mirror > 0 && material.roughness < SATIN) {
            const V ideal = sample.ray - surface.normal * (2 * dot(surface.normal, sample.ray));
            /* Scatter in the plane of incidence is the larger, which draws lamps out on a floor. */
            const V scatter = along(ideal) * sample.scatter * material.roughness;
            Sample back = sample;
            back.origin = surface.point;
            back.ray =
                unit(ideal + mix(surface.normal * dot(surface.normal, scatter), scatter, 0.4F));
            const Hit seen = trace(scene, back.origin, back.ray);
            const float width =
                travelled * sample.spread + seen.distance * (sample.spread + material.roughness);
            const V image = seen.shape < 0
                                ? sky(world, back.ray, sample.spread + material.roughness)
                                : shade(scene, back, seen, width, false).light;
            /* Four rays cannot average a bright lamp's rough image; its highlight stands in. */
            light += least(image, triple(0.1F / (material.roughness + 1e-3F) + 1)) *
                     (surface.reflectance * share);
        }
        share *= material.clear * (1 - surface.reflectance);
        sample.origin = sample.origin + sample.ray * (hit.distance + 1e-4F * (1 + travelled));
    }
    return light;
}
