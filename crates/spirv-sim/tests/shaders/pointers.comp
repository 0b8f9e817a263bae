// Reaches twelve targets, each by another road. The test knows where each pointer is stored.
layout(local_size_x = 4) in;
layout(constant_id = 0) const uint LOW = 0;
layout(constant_id = 1) const uint HIGH = 0;

layout(buffer_reference, buffer_reference_align = 8) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; };

layout(push_constant) uniform Constants { uint index; Words direct; };
layout(binding = 0, scalar) buffer Memory {
    uint64_t base;        // 0
    uint64_t offset;      // 8
    uint high;            // 16
    uint small_offset;    // 20
    uint low;             // 24
    uint choice;          // 28
    uvec2 halves;         // 32
    Node list;            // 40
    Words table[4];       // 48
    uint8_t odd;          // 80
    uint8_t bytes[15];    // 81
    Words through_shared; // 96
    Words through_call;   // 104
    uint64_t flagged;     // 112
    Words unused;         // 120
    Words copy;           // 128
    uint results[];       // 136
};

shared uint64_t passed;

struct Holder { uint padding; Words words; };
void pick(Holder holders[2], uint which, out Words picked) { picked = holders[which].words; }

void main() {
    uint id = gl_LocalInvocationIndex, sum = direct.at[id];
    sum += Words(offset + base).at[id];
    sum += Words(uvec2(low, high)).at[id];

    uint carry, moved = uaddCarry(halves.x, small_offset, carry);
    sum += Words(uvec2(moved, halves.y + carry)).at[id];

    for (Node node = list; uint64_t(node) != 0; node = node.next) sum += node.value;
    sum += table[index].at[id];

    uint64_t assembled = 0;
    for (int byte = 7; byte >= 0; byte--) assembled = assembled << 8 | uint64_t(bytes[byte]);
    sum += Words(assembled).at[id];

    if (id == 3) passed = uint64_t(through_shared);
    barrier();
    sum += Words(passed).at[id];

    Words picked;
    pick(Holder[2](Holder(1, unused), Holder(2, through_call)), choice, picked);
    sum += picked.at[id];

    sum += Words(flagged & ~7ul).at[id];
    sum += Words(uvec2(LOW, HIGH)).at[id];
    results[id] = sum;
}
