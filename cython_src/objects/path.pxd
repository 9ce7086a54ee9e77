# The last few seconds of a track, and how far they say that it has gone.

from libc.math cimport sqrt

cdef enum:
    SAMPLES = 64


cdef struct Pose:
    double x, y, girth


cdef struct Path:
    Pose poses[SAMPLES]  # a ring
    int newest, count


cdef struct Progress:
    double travel, growth


cdef inline void add_pose(Path* path, Pose pose) noexcept:
    path.newest = (path.newest + 1) % SAMPLES
    path.poses[path.newest] = pose
    path.count = min(path.count + 1, <int>SAMPLES)


cdef inline Pose between(Pose later, Pose earlier, double per) noexcept:
    return Pose(
        (later.x - earlier.x) / per, (later.y - earlier.y) / per,
        (later.girth - earlier.girth) / per,
    )


cdef inline Progress progress_of(const Path* path) noexcept:
    """The furthest that it has gone, and grown or shrunk, over any of several recent spans.

    A span is cut in four, and counts as its least step from part to part. So a blob that sways
    gets nowhere, and neither does one that jumps once as it merges with another.
    """
    # Sums over the newest so many poses: of them, and of their steps squared.
    cdef Pose[SAMPLES + 1] sums
    cdef double[SAMPLES + 1] moves, swells
    cdef Pose pose, step, whole, last = path.poses[path.newest]
    cdef Pose[4] means
    cdef int i, length, parts, steps
    cdef double distance, travel, growth, jitter, flutter
    cdef Progress best = Progress(0, 0)
    sums[0], moves[0], swells[0] = Pose(0, 0, 0), 0, 0
    for i in range(path.count):
        pose = path.poses[(path.newest - i + SAMPLES) % SAMPLES]
        step, last = between(last, pose, 1), pose
        sums[i + 1] = Pose(sums[i].x + pose.x, sums[i].y + pose.y, sums[i].girth + pose.girth)
        moves[i + 1] = moves[i] + step.x * step.x + step.y * step.y
        swells[i + 1] = swells[i] + step.girth * step.girth

    for length in (1, 2, 3, 4, 6, 8, 12, 16):
        parts = min(path.count // length, 4)
        if parts < (3 if length == 1 else 4):  # something fast may be in only three frames
            break
        for i in range(parts):
            means[i] = between(sums[(i + 1) * length], sums[i * length], length)
        whole = between(means[0], means[parts - 1], 1)
        distance = sqrt(whole.x * whole.x + whole.y * whole.y) + 1e-9
        travel = growth = 1e9
        for i in range(parts - 1):
            step = between(means[i], means[i + 1], 1)
            travel = min(travel, (step.x * whole.x + step.y * whole.y) / distance)
            growth = min(growth, step.girth if whole.girth > 0 else -step.girth)
        steps = parts * length - 1
        jitter = deviation(moves[steps + 1] / steps, distance / (length * (parts - 1)))
        flutter = deviation(swells[steps + 1] / steps, whole.girth / (length * (parts - 1)))
        best.travel = max(best.travel, (parts - 1) * travel - 0.52 * jitter)
        if length > 1:  # a blob that has just appeared always grows
            flutter *= 1.1 if length < 6 else 0.4  # longer parts average more of it away
            best.growth = max(best.growth, (parts - 1) * growth - flutter)
    return best


cdef inline double deviation(double mean_square, double mean) noexcept:
    return sqrt(max(mean_square - mean * mean, 0))
