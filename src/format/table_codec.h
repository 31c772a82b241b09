// The bytes of the side tracks: for StateRow, ValueRow and MessageRow.
#pragma once

#include "format/table_chunk.h"

namespace parallax::format {

/// `rows` is not empty, and its times lie between 0 and kMaxTime, in any order.
template <class Row>
Frame encode_rows(const std::vector<Row>& rows, std::uint32_t thread, ColumnWriter& columns);

/// Throws DamagedData.
template <class Row>
void decode_rows(const Frame& frame, ColumnReader& columns, std::vector<Row>& rows);

}  // namespace parallax::format
