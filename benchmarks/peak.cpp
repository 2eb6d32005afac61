// The core's arithmetic peak, built and run by `speed.py`: multiply-adds and adds on the widest
// vectors, in enough independent chains to fill every pipe. A multiply-add is one operation.
//
// For each line on standard input it prints float32 operations a second.

#include <chrono>
#include <iostream>
#include <string>

typedef float Vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
constexpr long ROUNDS = 50'000'000, CHAINS = 8, LANES = sizeof(Vector) / sizeof(float);
volatile float unknown = 0.5f;  // keeps the compiler from working the answer out

int main() {
    for (std::string line; std::getline(std::cin, line);) {
        const Vector half = Vector{} + unknown;
        Vector products[CHAINS], sums[CHAINS];
        for (int at = 0; at < CHAINS; ++at) products[at] = sums[at] = half + float(at);
        const auto began = std::chrono::steady_clock::now();
        for (long round = 0; round < ROUNDS; ++round) {
            for (int at = 0; at < CHAINS; ++at) {
                products[at] = products[at] * half + half;
                sums[at] += half;
            }
        }
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
        for (int at = 0; at < CHAINS; ++at) {
            [[maybe_unused]] volatile Vector kept = products[at] + sums[at];
        }
        std::cout << 2 * ROUNDS * CHAINS * LANES / taken.count() << std::endl;
    }
}
