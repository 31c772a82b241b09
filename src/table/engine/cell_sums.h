// Adds pieces to the sums of one object's cells.
#pragma once

#include "table/engine/question.h"

namespace parallax::table {

/// A piece that counts, or a part of it.
struct Entry {
  std::uint32_t piece = 0;
  std::uint32_t cell = 0;
  double time = 0;
};

class CellSums {
 public:
  /// `functions` are those that the pieces are cut from.
  CellSums(const Question& question, const std::vector<FunctionPtr>& functions)
      : question_(question), functions_(functions), empty_(no_sums(question.terms)) {}

  void make_room(std::size_t cells);
  /// `window` is the span that the entries were chosen from.
  void add(std::size_t term, const Pieces& pieces, std::span<const Entry> entries, Span window);
  /// Adds a sum that was made elsewhere.
  void add(std::size_t term, std::uint32_t cell, double sum);

  /// By cell, then by term.
  std::vector<double> sums() const;

 private:
  struct Slot {
    double sum = 0;
    std::uint64_t last_step = 0;
  };

  const Question& question_;
  const std::vector<FunctionPtr>& functions_;
  std::vector<double> empty_;
  std::vector<Slot> slots_;  ///< by cell, then by term
};

}  // namespace parallax::table
