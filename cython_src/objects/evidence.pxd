# Weighs the evidence that a track is an object. 1 proves it, at the default sensitivity.
#
# It must go somewhere, or be large and solid; it must last; it must stand out from the specks that
# come and go; and it must not look like light. Lengths are in cells, and times in seconds.

from libc.math cimport pow, sqrt

from objects.blob cimport Blob
from objects.path cimport Pose, Progress


# edge.objects.tuning explains these.
cdef struct Weights:
    double travel, growth, bulk, crowd, gaps, unrest, clutter, texture, glow, turmoil, proof_s


# What goes on around a blob.
cdef struct Context:
    double cells  # of the view
    double crowd  # how many blobs as heavy are near
    double clutter  # the weight of the specks that have lately come to nothing
    double turmoil  # how much the whole view has lately moved


# Running means over a track's blobs.
cdef struct Traits:
    double weight, confirmed, fill, crowd, unrest, texture, glow
    double lasted, bulk  # these two add up, and fade
    double restless  # from 0 to 1
    double sprawl  # how far its centre wanders by chance, for being scattered or in a crowd


cdef inline double mix(double mean, double value, double gap_s, double span_s, int count) noexcept:
    """A mean with a time constant, which starts as a plain one."""
    return mean + (value - mean) * max(1.0 / count, gap_s / (gap_s + span_s))


cdef inline double squared(double value) noexcept:
    return value * value


cdef inline double spread(double mass, double total, double squares) noexcept:
    return sqrt(max(squares / mass - squared(total / mass), 0) + 1.0 / 12)


cdef inline Pose pose_of(const Blob* blob) noexcept:
    cdef double mass = blob.mass
    return Pose(
        blob.x / mass, blob.y / mass, spread(mass, blob.x, blob.xx) + spread(mass, blob.y, blob.yy)
    )


cdef inline void update_traits(
    Traits* traits, const Blob* blob, double crowd, double gap_s, int sightings, bint held
) noexcept:
    cdef double unrest = blob.unrest / (255.0 * blob.mass)
    # What comes from a calm place keeps its credit among the leaves, the longer the solider it is.
    cdef double doubt = 0 if held else 0.61 * gap_s * pow(1 - traits.fill * traits.confirmed, 2.5)
    traits.unrest = unrest if sightings == 1 else min(traits.unrest + doubt, unrest)
    traits.restless = min(max((traits.unrest - 0.15) / 0.19, 0), 1)
    traits.weight = blob.weight if sightings == 1 else (traits.weight + blob.weight) / 2

    cdef double confirmed = (blob.confirmed + (blob.body > 0)) / (blob.weight + 1.0)
    cdef double oval = 12 * spread(blob.mass, blob.x, blob.xx) * spread(blob.mass, blob.y, blob.yy)
    # Under light, fine detail stays as it was. A few cells are not enough to tell.
    cdef double texture = blob.shared_detail / (
        sqrt(<double>blob.new_detail * blob.old_detail) + 16_000
    )
    traits.confirmed = mix(traits.confirmed, confirmed, gap_s, 0.5, sightings)
    traits.fill = mix(traits.fill, min(blob.filled / oval, 1), gap_s, 1, sightings)
    traits.crowd = mix(traits.crowd, crowd, gap_s, 1, sightings)
    traits.texture = mix(traits.texture, texture, gap_s, 1, sightings)
    traits.glow = mix(traits.glow, min(blob.glow / (blob.changed + 30.0), 1), gap_s, 1, sightings)


cdef inline double weigh(
    Traits* traits, const Blob* blob, const Blob* last, double girth, Progress progress,
    double gap_s, int frames, const Weights* weights, const Context* context,
) noexcept:
    """The evidence of this sighting, which comes `frames` frames after that of `last`."""
    cdef double seen_s = min(gap_s / frames, 1), restless = weights.unrest * traits.restless
    cdef double strength = min(blob.weight, traits.weight) * (1 + 0.78 * traits.confirmed) / (
        1.4 + weights.clutter * context.clutter * (1 + 5 * restless)
    )
    # Plain things prove themselves sooner, and missed frames take proof away.
    traits.lasted *= 2 / (2 + gap_s) * 2 / (1 + frames)
    traits.lasted += seen_s * sqrt(min(strength, 64))

    # Someone close to the lens need not go anywhere.
    cdef double churn = min(blob.confirmed, last.confirmed, 4 * blob.solid) / context.cells
    churn *= blob.confirmed / (blob.weight + 1.0)
    traits.bulk = traits.bulk * 1.4 / (1.4 + gap_s) + seen_s * min(weights.bulk * churn, 2)

    traits.sprawl = girth * (
        weights.crowd * traits.crowd
        + weights.gaps * girth * squared(1 - traits.fill) / (1 + 0.62 * traits.confirmed)
    )
    cdef double needed = weights.travel + 0.042 * girth + traits.sprawl + restless * min(
        4.5 * girth, 17 / (0.24 + traits.fill * traits.confirmed)
    )
    cdef double growth = weights.growth * (progress.growth - 0.025 * girth)
    cdef double going = max(
        max(progress.travel, growth) / needed,
        traits.bulk / (1 + weights.unrest * squared(traits.unrest / 0.14)),
    )
    return min(going, traits.lasted / weights.proof_s, strength, sqrt(strength))


cdef inline double suspicion(
    const Traits* traits, const Weights* weights, const Context* context
) noexcept:
    """From 1 up: how much it looks like light, or like a part of a view that moves as a whole."""
    return (
        (1 + squared(squared(weights.texture * max(traits.texture, 0))))
        * (1 + pow(weights.glow * traits.glow, 3))
        * (1 + pow(weights.turmoil * context.turmoil, 3))
    )
