#include "data/demo.h"

#include <array>
#include <set>

#include "core/random.h"
#include "graph/edge_list.h"

namespace flashgat {
namespace {

constexpr std::array kTopics = {"algebra",   "biology",   "chemistry",
                                "databases", "economics", "fluids"};
constexpr auto kTopicCount = static_cast<int64_t>(kTopics.size());
constexpr int64_t kPapers = 3000;
constexpr int64_t kVocabulary = 600;
constexpr int kWordsPerPaper = 16;
constexpr int kCitationsPerPaper = 3;
constexpr double kWordsOnTopic = 0.25;
constexpr double kCitationsOnTopic = 0.75;
constexpr int64_t kScatter = 1237;  // a prime, which spreads the classics over all splits
constexpr int64_t kTrainEnd = 20 * kTopicCount;
constexpr int64_t kValidationEnd = kTrainEnd + 500;
constexpr int64_t kTestBegin = kPapers - 1000;

// Paper or word n belongs to topic n mod kTopicCount. Returns `number`, or with the given chance
// its nearest fellow that belongs to `topic`.
int64_t lean_towards(int64_t topic, double chance, int64_t number, RandomStream& random) {
  return random.uniform() < chance ? number - number % kTopicCount + topic : number;
}

}  // namespace

Dataset synthetic_citations() {
  RandomStream random{RandomKey(0)};
  Dataset data = {.name = "demo (synthetic)", .class_names = {kTopics.begin(), kTopics.end()}};
  Csr<float> words = {.cols = kVocabulary};
  std::vector<int32_t> topics;
  EdgeList citations;
  for (NodeId paper = 0; paper < kPapers; ++paper) {
    const int64_t topic = topics.emplace_back(paper % kTopicCount);
    std::set<int64_t> used;
    for (int w = 0; w < kWordsPerPaper; ++w) {
      used.insert(lean_towards(topic, kWordsOnTopic, random.below(kVocabulary), random));
    }
    words.indices.insert(words.indices.end(), used.begin(), used.end());
    words.offsets.push_back(std::ssize(words.indices));

    for (int c = 0; c < kCitationsPerPaper; ++c) {
      const int64_t classic = random.below(random.below(kPapers) + 1);  // a few are cited often
      const int64_t cited =
          lean_towards(topic, kCitationsOnTopic, classic * kScatter % kPapers, random);
      if (cited != paper) citations.add(paper, cited);
    }
    if (paper < kTrainEnd) {
      data.train.push_back(paper);
    } else if (paper < kValidationEnd) {
      data.validation.push_back(paper);
    } else if (paper >= kTestBegin) {
      data.test.push_back(paper);
    }
  }
  words.values.assign(words.indices.size(), 1);
  data.graph = symmetrise(citations.into_graph(kPapers));
  data.features = std::move(words);
  data.labels = std::move(topics);
  return data;
}

}  // namespace flashgat
