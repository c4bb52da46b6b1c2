// Synthetic data for the examples: two villages whose people mostly know each other.
#pragma once

#include <flashgat/graph.h>

#include <random>

struct Villages {
  flashgat::Graph graph;
  flashgat::Matrix<float> features;  // two noisy hints at each person's village
  std::vector<int32_t> village;
};

inline Villages make_villages(int people, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> noise;
  std::uniform_int_distribution<int> half(0, people / 2 - 1);
  std::bernoulli_distribution abroad(0.1);

  Villages made = {.features = {people, 2}};
  std::vector<flashgat::NodeId> senders;
  std::vector<flashgat::NodeId> receivers;
  for (int person = 0; person < people; ++person) {
    const int home = made.village.emplace_back(person % 2);
    made.features(person, home) = 1 + noise(random);
    made.features(person, 1 - home) = noise(random);
    for (int friends = 0; friends < 5; ++friends) {
      senders.push_back(2 * half(random) + (abroad(random) ? 1 - home : home));
      receivers.push_back(person);
    }
  }
  made.graph = {people, std::move(senders), std::move(receivers)};
  return made;
}
