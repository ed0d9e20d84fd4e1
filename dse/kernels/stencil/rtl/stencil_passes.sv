// Checks the arguments, and runs the passes. They write to y and to the scratch grid in turn, so
// that the last lands in y and x is never written.
module stencil_passes #(
    localparam int ADDR_BITS = stencil::ADDR_BITS
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,
    input  logic                 start_i,
    output logic                 done_o,
    output logic                 refused_o,
    input  logic [         63:0] x_i,
    input  logic [         63:0] y_i,
    input  logic [         63:0] scratch_i,
    input  logic [         31:0] length_i,
    input  logic [         31:0] passes_i,
    output logic                 launch_o,
    input  logic                 finished_i,
    output logic                 first_o,
    output logic [ADDR_BITS-1:0] from_o,
    output logic [ADDR_BITS-1:0] to_o,
    output stencil::place_t      source_o,  // extents
    output stencil::place_t      result_o
);
  localparam int W = stencil::COORD_BITS;

  function automatic logic is_address(input logic [63:0] value);
    is_address = value[$clog2(stencil::BUS_BYTES)-1:0] == '0 && value >> ADDR_BITS == '0;
  endfunction

  // An open axis loses cells in each step.
  function automatic logic [W-1:0] lost(input int mode, input int after, input logic first);
    lost = mode != stencil::OPEN ? '0
         : first ? W'(after * (stencil::CHAIN - stencil::SKIPPED)) : W'(after * stencil::CHAIN);
  endfunction

  logic [31:0] left_q;
  logic arguments_ok_q, setup_q, last_q;

  assign done_o = refused_o || (finished_i && last_q);

  always_ff @(posedge clk_i) begin
    arguments_ok_q <= is_address(x_i) && is_address(y_i) && is_address(scratch_i)
        && length_i >= stencil::LEAST_LENGTH && length_i <= stencil::MOST_LENGTH
        && passes_i != '0 && passes_i <= stencil::MOST_PASSES;
    refused_o <= start_i && !arguments_ok_q;
    setup_q   <= (start_i && arguments_ok_q) || (finished_i && !last_q);
    launch_o  <= setup_q;
    if (start_i) begin
      {first_o, left_q, from_o} <= {1'b1, passes_i, ADDR_BITS'(x_i)};
      source_o <= {
        stencil::AXES == 3 ? length_i[W-1:0] : stencil::Z_EXTENT,
        stencil::AXES == 2 ? length_i[W-1:0] : stencil::Y_EXTENT,
        stencil::AXES == 1 ? length_i[W-1:0] : stencil::X_EXTENT
      };
    end
    if (setup_q) begin
      last_q <= left_q == 32'd1;
      to_o <= ADDR_BITS'(left_q[0] ? y_i : scratch_i);
      result_o <= {
        source_o.z - lost(stencil::Z_MODE, stencil::Z_AFTER, first_o),
        source_o.y - lost(stencil::Y_MODE, stencil::Y_AFTER, first_o),
        source_o.x - lost(stencil::X_MODE, stencil::X_AFTER, first_o)
      };
    end
    if (finished_i) {first_o, left_q, from_o, source_o} <= {1'b0, left_q - 1'b1, to_o, result_o};
    if (!rst_ni) {refused_o, setup_q, launch_o} <= '0;
  end
endmodule
