// Trains on data that is held in arrays, and writes villages.safetensors.
#include <flashgat/error.h>
#include <flashgat/train.h>

#include <cstdio>

#include "villages.h"

int main() try {
  Villages villages = make_villages(1000, /*seed=*/1);
  flashgat::Dataset data = {.graph = villages.graph,
                            .features = std::move(villages.features),
                            .labels = villages.village,
                            .class_names = {"north", "south"}};
  for (flashgat::NodeId node = 0; node < 1000; ++node) {
    (node < 600 ? data.train : node < 800 ? data.validation : data.test).push_back(node);
  }

  const flashgat::Recipe recipe = {.dropout = 0.2,
                                   .normalise_features = false,
                                   .epochs = 1000,
                                   .stop = flashgat::Stop::loss,
                                   .patience = 20};
  const flashgat::Trained trained = flashgat::Trainer(data, recipe).run(/*seed=*/0);
  std::printf("kept epoch %d, test accuracy %.3f\n", trained.kept_epoch, trained.test->score);
  trained.model.save("villages.safetensors");
} catch (const flashgat::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
