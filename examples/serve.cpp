// Loads train_and_save's model, and answers for single nodes of a new graph from several threads.
#include <flashgat/error.h>
#include <flashgat/model.h>

#include <cstdio>
#include <thread>

#include "villages.h"

int main() try {
  const flashgat::Model model = flashgat::Model::load("villages.safetensors");
  const Villages villages = make_villages(100'000, /*seed=*/2);
  const flashgat::Predictor predictor(model, villages.graph, villages.features);

  std::vector<std::jthread> callers;
  for (const flashgat::NodeId node : {10, 21, 32, 43}) {
    callers.emplace_back([&, node] {
      const flashgat::Matrix<float> logits = predictor.logits({&node, 1});
      const int chosen = predicted_classes(model.spec().task, logits.values())[0];
      std::printf("person %d lives in the %s (%.2f)\n", node,
                  model.spec().class_names[chosen].c_str(),
                  probabilities(model.spec().task, logits)(0, chosen));
    });
  }
} catch (const flashgat::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
