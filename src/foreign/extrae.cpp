#include "foreign/extrae.h"

#include <array>
#include <vector>

namespace parallax::extrae {
namespace {

/// In the order of their values, from 1.
constexpr std::string_view kMpiNames =
    "Send Recv Isend Irecv Wait Waitall Bcast Barrier Reduce Allreduce Alltoall Alltoallv Gather "
    "Gatherv Scatter Scatterv Allgather Allgatherv Comm_rank Comm_size Comm_create Comm_dup "
    "Comm_split Comm_group Comm_free Comm_remote_group Comm_remote_size Comm_test_inter "
    "Comm_compare Scan Init Finalize Bsend Ssend Rsend Ibsend Issend Irsend Test Cancel Sendrecv "
    "Sendrecv_replace Cart_create Cart_shift Cart_coords Cart_get Cart_map Cart_rank Cart_sub "
    "Cartdim_get Dims_create Graph_get Graph_map Graph_create Graph_neighbors Graphdims_get "
    "Graph_neighbors_count Topo_test Waitany Waitsome Probe Iprobe Win_create Win_free Put Get "
    "Accumulate Win_fence Win_start Win_complete Win_post Win_wait Win_test Win_lock Win_unlock "
    "Pack Unpack Op_create Op_free Reduce_scatter Attr_delete Attr_get Attr_put Group_difference "
    "Group_excl Group_free Group_incl Group_intersection Group_rank Group_range_excl "
    "Group_range_incl Group_size Group_translate_ranks Group_union Group_compare Intercomm_create "
    "Intercomm_merge Keyval_free Keyval_create Abort Error_class Errhandler_create "
    "Errhandler_free Errhandler_get Error_string Errhandler_set Get_processor_name Initialized "
    "Wtick Wtime Address Bsend_init Buffer_attach Buffer_detach Request_free Recv_init Send_init "
    "Get_count Get_elements Pack_size Rsend_init Ssend_init Start Startall Testall Testany "
    "Test_cancelled Testsome Type_commit Type_contiguous Type_extent Type_free Type_hindexed "
    "Type_hvector Type_indexed Type_lb Type_size Type_struct Type_ub Type_vector File_open "
    "File_close File_read File_read_all File_write File_write_all File_read_at File_read_at_all "
    "File_write_at File_write_at_all Comm_spawn Comm_spawn_multiple Request_get_status Ireduce "
    "Iallreduce Ibarrier Ibcast Ialltoall Ialltoallv Iallgather Iallgatherv Igather Igatherv "
    "Iscatter Iscatterv Ireduce_scatter Iscan Reduce_scatter_block Ireduce_scatter_block "
    "Alltoallw Ialltoallw Get_accumulate Dist_graph_create Neighbor_allgather Ineighbor_allgather "
    "Neighbor_allgatherv Ineighbor_allgatherv Neighbor_alltoall Ineighbor_alltoall "
    "Neighbor_alltoallv Ineighbor_alltoallv Neighbor_alltoallw Ineighbor_alltoallw Fetch_and_op "
    "Compare_and_swap Win_flush Win_flush_all Win_flush_local Win_flush_local_all Mprobe Improbe "
    "Mrecv Imrecv Comm_split_type File_write_all_begin File_write_all_end File_read_all_begin "
    "File_read_all_end File_write_at_all_begin File_write_at_all_end File_read_at_all_begin "
    "File_read_at_all_end File_read_ordered File_read_ordered_begin File_read_ordered_end "
    "File_read_shared File_write_ordered File_write_ordered_begin File_write_ordered_end "
    "File_write_shared Comm_dup_with_info Dist_graph_create_adjacent Comm_create_group Exscan "
    "Iexscan ";

const std::vector<std::string>& mpi_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> list(1);
    for (std::string_view rest = kMpiNames; !rest.empty(); rest.remove_prefix(rest.find(' ') + 1)) {
      list.push_back("MPI_" + std::string(rest.substr(0, rest.find(' '))));
    }
    return list;
  }();
  return names;
}

}  // namespace

std::string mpi_name(std::uint64_t value) {
  return value < mpi_names().size() ? mpi_names()[value] : "";
}

std::optional<std::uint64_t> mpi_value(std::string_view name) {
  const std::vector<std::string>& names = mpi_names();
  const auto found = std::find(names.begin() + 1, names.end(), name);
  if (found == names.end()) return std::nullopt;
  return found - names.begin();
}

std::string_view state_name(std::int64_t state) {
  constexpr std::array<std::string_view, kStateCount> kNames = {"Idle",
                                                                "Running",
                                                                "Not created",
                                                                "Waiting a message",
                                                                "Blocking Send",
                                                                "Synchronization",
                                                                "Test/Probe",
                                                                "Scheduling and Fork/Join",
                                                                "Wait/WaitAll",
                                                                "Blocked",
                                                                "Immediate Send",
                                                                "Immediate Receive",
                                                                "I/O",
                                                                "Group Communication",
                                                                "Tracing Disabled",
                                                                "Others",
                                                                "Send Receive",
                                                                "Memory transfer",
                                                                "Profiling",
                                                                "On-line analysis",
                                                                "Remote memory access",
                                                                "Atomic memory operation",
                                                                "Memory ordering operation",
                                                                "Distributed locking",
                                                                "Overhead"};
  return state >= 0 && state < kStateCount ? kNames[state] : "";
}

}  // namespace parallax::extrae
