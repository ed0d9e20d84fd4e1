// Adds up each row of bytes, LANES of them a cycle.
module rowsum #(parameter int LANES = 1) (
    input  logic clk_i, rst_ni, s_axis_tvalid, s_axis_tlast, m_axis_tready,
    output logic s_axis_tready, m_axis_tvalid, m_axis_tlast,
    input  logic [8*LANES-1:0] s_axis_tdata,
    output logic [31:0] m_axis_tdata
);
  logic [31:0] sum;
  always_comb begin
    sum = m_axis_tvalid ? '0 : m_axis_tdata;
    for (int i = 0; i < LANES; i++) sum += 32'(s_axis_tdata[8*i+:8]);
  end
  assign s_axis_tready = !m_axis_tvalid || m_axis_tready;
  assign m_axis_tlast  = 1'b1;
  always_ff @(posedge clk_i)
    if (!rst_ni || (s_axis_tready && m_axis_tvalid && !s_axis_tvalid))
      {m_axis_tvalid, m_axis_tdata} <= '0;
    else if (s_axis_tready && s_axis_tvalid) {m_axis_tvalid, m_axis_tdata} <= {s_axis_tlast, sum};
endmodule
