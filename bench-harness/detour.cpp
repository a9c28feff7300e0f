// Prints DetourCrowd's agent updates a second: people 2 m apart, in opposing files, on one polygon.

#include <DetourCrowd.h>
#include <DetourNavMeshBuilder.h>

#include <chrono>
#include <cstdio>

constexpr int ACROSS = 32, AGENTS = ACROSS * ACROSS, STEPS = 300;
constexpr unsigned short SIDE_M = 200, NONE = 0xffff;

static bool make_square(dtNavMesh &mesh) {
    const unsigned short corners[] = {0, 0, 0, 0, 0, SIDE_M, SIDE_M, 0, SIDE_M, SIDE_M, 0, 0};
    const unsigned short polygon[] = {0, 1, 2, 3, NONE, NONE, NONE, NONE}, flags = 1;
    const unsigned char area = 0;
    dtNavMeshCreateParams plan{};
    plan.verts = corners;
    plan.vertCount = plan.nvp = 4;
    plan.polys = polygon;
    plan.polyFlags = &flags;
    plan.polyAreas = &area;
    plan.polyCount = 1;
    plan.bmax[0] = plan.bmax[2] = SIDE_M;
    plan.bmax[1] = plan.cs = plan.ch = plan.walkableClimb = 1;
    unsigned char *data = nullptr;
    int size = 0;
    return dtCreateNavMeshData(&plan, &data, &size) &&
           dtStatusSucceed(mesh.init(data, size, DT_TILE_FREE_DATA));
}

int main() {
    dtNavMesh mesh;
    dtCrowd crowd;
    if (!make_square(mesh) || !crowd.init(AGENTS, 0.3f, &mesh)) return 1;
    dtCrowdAgentParams person{};
    person.radius = 0.25f;
    person.height = 1.8f;
    person.maxAcceleration = 8;
    person.maxSpeed = 1.34f;
    person.collisionQueryRange = 12 * person.radius;
    person.updateFlags = DT_CROWD_ANTICIPATE_TURNS | DT_CROWD_OBSTACLE_AVOIDANCE;
    for (int index = 0; index < AGENTS; index++) {
        const int column = index % ACROSS, row = index / ACROSS;
        const float start[] = {70.0f + 2 * column, 0, 70.0f + 2 * row};
        const float goal[] = {index % 2 ? 10.0f : 190.0f, 0, start[2] + 1};
        const int agent = crowd.addAgent(start, &person);
        if (agent < 0) return 1;
        crowd.requestMoveTarget(agent, crowd.getAgent(agent)->corridor.getFirstPoly(), goal);
    }
    const auto began = std::chrono::steady_clock::now();
    for (int step = 0; step < STEPS; step++) crowd.update(1.0f / 60, nullptr);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
    // Standing still would be cheaper, and is no result.
    if (crowd.getAgent(0)->npos[0] < 72) return 1;
    std::printf("%.0f\n", AGENTS * STEPS / took.count());
}
