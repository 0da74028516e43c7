#pragma once

// Runs the tasks of one stage on this process's threads, or on an engine. A stage is a class for
// one thread, with an Input that all its tasks share, a Task and an Output.

#include <functional>
#include <optional>
#include <vector>

#include "base/parallel.h"
#include "evidence/table_access.h"
#include "findings/stored_form.h"
#include "scan/runtime.h"

namespace caulk::scan {

enum class StageId { kInspect, kJoin, kSettle, kRewrite, kSort, kAddLoads };

/// What an engine carries to its executors.
std::string Ship(const evidence::TableAccess& access, const Runtime& runtime, StageId stage,
                 std::string input);

/// A shipment, opened on an executor.
struct Delivery {
  evidence::TableAccess access;
  Runtime runtime;
  StageId stage{};
  std::string input;
};

Result<Delivery> Unship(std::string_view shipment, const TaskBlocks& blocks);

/// An executor's side: what RunTasks does once it knows the stage. A task's error is its result,
/// unless another attempt might fare better.
template <typename Worker>
Result<std::vector<std::string>> RunShipped(const Delivery& delivery,
                                            std::span<const std::string> tasks) {
  CAULK_ASSIGN(const auto input, archive::Decode<typename Worker::Input>(delivery.input));
  Worker worker(delivery.access, delivery.runtime, input);
  std::vector<std::string> results;
  for (const std::string& bytes : tasks) {
    CAULK_ASSIGN(const auto task, archive::Decode<std::tuple<typename Worker::Task>>(bytes));
    Result<typename Worker::Output> output = worker.Run(std::get<0>(task));
    if (output.Is(ErrorKind::kUnavailable)) return output.error();
    std::pair<std::optional<Error>, typename Worker::Output> result;
    if (output.ok()) {
      result.second = *std::move(output);
    } else {
      result.first = output.error();
    }
    results.push_back(archive::Encode(result));
  }
  return results;
}

/// Calls `accept` with each task's output, one call at a time and in any order.
template <typename Worker>
Status RunStage(const evidence::TableAccess& access, const Runtime& runtime,
                const typename Worker::Input& input,
                const std::vector<typename Worker::Task>& tasks,
                const std::function<Status(size_t task, typename Worker::Output& output)>& accept) {
  using Output = typename Worker::Output;
  if (runtime.engine == nullptr || tasks.empty()) {
    std::vector<std::optional<Worker>> workers(runtime.threads);
    std::mutex mutex;
    return ParallelFor(tasks.size(), runtime.threads, [&](size_t index, int thread) -> Status {
      if (!workers[thread]) workers[thread].emplace(access, runtime, input);
      CAULK_ASSIGN(Output output, workers[thread]->Run(tasks[index]));
      const std::scoped_lock lock(mutex);
      return accept(index, output);
    });
  }
  std::vector<std::string> encoded;
  encoded.reserve(tasks.size());
  for (const auto& task : tasks) encoded.push_back(archive::Encode(std::tuple(task)));
  CAULK_ASSIGN(
      const std::vector<std::string> results,
      runtime.engine->Run(Ship(access, runtime, Worker::kId, archive::Encode(input)), encoded));
  if (results.size() != tasks.size())
    return Fail(ErrorKind::kUsage, "the engine gave {} results for {} tasks", results.size(),
                tasks.size());
  for (size_t index = 0; index < results.size(); ++index) {
    CAULK_ASSIGN(auto result,
                 archive::Decode<std::pair<std::optional<Error>, Output>>(results[index]));
    if (result.first) return *result.first;
    CAULK_TRY(accept(index, result.second));
  }
  return runtime.progress->Advance(0);
}

}  // namespace caulk::scan
