/* What a draw's shaders are given. IMAGE and SAMPLER are the includer's types for descriptors. */
typedef struct {
    IMAGE images[3];
    SAMPLER sampler;
    /* The rectangle spans the target's height, from `left` to `right` of its width. */
    float left, right, depth, mirrored;
} Constants;
