// Spends its time in overloads, instances of a template, virtual calls and the allocator.
#include <cstdio>

#define KEEP __attribute__((noinline))

namespace shapes {
KEEP double grow(double size, int steps) {
    while (steps--) size = size / 1.5 + 2;
    return size;
}

KEEP long grow(long size, int steps) {
    while (steps--) size = size % 1000003 * 31;
    return size;
}

struct Shape {
    virtual double area(int steps) const = 0;
    virtual ~Shape() = default;
};

template <class Size> struct Square : Shape {
    Size side = 3;
    double area(int steps) const override {
        Size sum = grow(side, steps);
        for (int i = 1; i < steps; i++) sum += sum / i;
        return double(sum);
    }
};
} // namespace shapes

int main() {
    double sum = 0;
    for (int i = 0; i < 200000; i++) {
        shapes::Shape *volatile shape;
        if (i % 3)
            shape = new shapes::Square<long>;
        else
            shape = new shapes::Square<double>;
        sum += shape->area(10 + i % 40);
        delete shape;
    }
    return std::printf("%f\n", sum) < 0;
}
