// One engine: CHAIN cores in a row, each of which does a step.
module stencil_chain (
    input  logic                                       clk_i,
    input  logic                                       rst_ni,
    input  stencil::place_t                            extents_i,
    input  logic                                       first_pass_i,  // which skips SKIPPED cores
    input  logic                                       valid_i,
    input  logic [                                1:0] first_i,
    input  stencil::place_t                            place_i,
    input  logic [stencil::PAR*stencil::CELL_BITS-1:0] cells_i,
    output logic [ stencil::PAR*stencil::OUT_BITS-1:0] cells_o
);
  localparam int W = stencil::COORD_BITS, LATENCY = stencil::CORE_LATENCY;
  // A position is passed on only along the axes where the cores look at it.
  localparam bit USES_Z = stencil::Z_INDEXED || stencil::Z_MODE > stencil::PERIODIC;
  localparam bit USES_Y = stencil::Y_INDEXED || stencil::Y_MODE > stencil::PERIODIC;
  localparam bit USES_X = stencil::X_INDEXED || stencil::X_MODE > stencil::PERIODIC;

  for (genvar i = 0; i < stencil::CHAIN; i++) begin : gen_core
    logic valid, done;
    logic [1:0] first;
    logic [W-1:0] z, y, x;
    logic [stencil::PAR*stencil::CELL_BITS-1:0] cells;
    logic [stencil::PAR*stencil::OUT_BITS-1:0] results;

    if (i == 0) begin : gen_head
      assign {valid, first, z, y, x, cells} = {valid_i, first_i, place_i, cells_i};
    end else begin : gen_link
      assign {valid, cells} = {gen_core[i-1].done, gen_core[i-1].results};
      dse_delay #(.WIDTH(2), .CYCLES(LATENCY)) i_first (
          .clk_i, .data_i(gen_core[i-1].first), .data_o(first)
      );
      dse_delay #(.WIDTH(W), .CYCLES(USES_Z ? LATENCY : 0)) i_z (
          .clk_i, .data_i(gen_core[i-1].z - W'(stencil::Z_AFTER)), .data_o(z)
      );
      dse_delay #(.WIDTH(W), .CYCLES(USES_Y ? LATENCY : 0)) i_y (
          .clk_i, .data_i(gen_core[i-1].y - W'(stencil::Y_AFTER)), .data_o(y)
      );
      dse_delay #(.WIDTH(W), .CYCLES(USES_X ? LATENCY : 0)) i_x (
          .clk_i, .data_i(gen_core[i-1].x - W'(stencil::X_AFTER)), .data_o(x)
      );
    end

    stencil_core #(
        .MAY_SKIP(i < stencil::SKIPPED)
    ) i_core (
        .clk_i,
        .rst_ni,
        .extents_i,
        .skip_i (first_pass_i),
        .valid_i(valid),
        .first_i(first),
        .place_i({z, y, x} & {{W{USES_Z}}, {W{USES_Y}}, {W{USES_X}}}),
        .cells_i(cells),
        .valid_o(done),
        .cells_o(results)
    );
  end

  logic unused_done;
  assign {unused_done, cells_o} =
      {gen_core[stencil::CHAIN-1].done, gen_core[stencil::CHAIN-1].results};
endmodule
