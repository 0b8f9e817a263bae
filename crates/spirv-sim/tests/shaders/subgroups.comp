// Subgroup operations, with all lanes and with some. The last subgroup of a large size is not full.
layout(local_size_x = 24, local_size_y = 4) in;
layout(binding = 0) buffer Memory { uint total; uint results[]; };
shared uint values[96];

uint next;
void put(uint value) { results[next++] = value; }

void main() {
    uint id = gl_LocalInvocationIndex, value = id * id + gl_WorkGroupID.x;
    next = 16 * (96 * gl_WorkGroupID.x + id);
    put(subgroupAdd(value));
    put(subgroupShuffleXor(value, 3));
    put(subgroupClusteredMax(value, 4));
    put(subgroupQuadSwapVertical(value));
    put(subgroupBallotExclusiveBitCount(subgroupBallot(id % 3 == 0)));
    if (id % 3 == 1) {
        put(subgroupExclusiveAdd(value));
        put(subgroupBroadcastFirst(value));
    } else {
        put(subgroupInclusiveXor(value));
        put(uint(subgroupElect()));
    }
    // Lanes leave after different numbers of turns, and each turn counts those that are left.
    uint company = 0;
    for (uint turn = 0; turn < id % 5; turn++) {
        if (turn == 1 && id % 2 == 0) continue;
        company += subgroupAdd(1u);
    }
    put(company);
    put(subgroupBallotBitCount(subgroupBallot(true)));
    put(uint(subgroupAllEqual(id / 8)) + 2 * uint(subgroupAny(id == 40)));
    values[id] = value;
    barrier();
    put(values[95 - id]);
    atomicAdd(total, value);
}
