#include <math.h>

#include "demo.h"

static const Matrix IDENTITY = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};

Vector cross(Vector a, Vector b) { return a.yzxw * b.zxyw - a.zxyw * b.yzxw; }

Vector unit(Vector a) { return a / sqrtf(a.x * a.x + a.y * a.y + a.z * a.z); }

Vector apply(Matrix m, Vector a) {
    return m.columns[0] * a.x + m.columns[1] * a.y + m.columns[2] * a.z + m.columns[3] * a.w;
}

Matrix multiply(Matrix after, Matrix before) {
    for (int column = 0; column < 4; column++) before.columns[column] = apply(after, before.columns[column]);
    return before;
}

Matrix rotation(int axis, float angle) {
    Matrix m = IDENTITY;
    int u = (axis + 1) % 3, v = (axis + 2) % 3;
    m.columns[u][u] = m.columns[v][v] = cosf(angle);
    m.columns[u][v] = sinf(angle), m.columns[v][u] = -sinf(angle);
    return m;
}

Matrix translation(float x, float y, float z) {
    Matrix m = IDENTITY;
    m.columns[3] = (Vector){x, y, z, 1};
    return m;
}

/* Looks along -z. Depth runs from 0 at the near plane to 1 at infinity. */
Matrix perspective(float zoom, float aspect) {
    const float near = 0.5f;
    return (Matrix){{{zoom / aspect, 0, 0, 0}, {0, zoom, 0, 0}, {0, 0, -1, -1}, {0, 0, -near, 0}}};
}
