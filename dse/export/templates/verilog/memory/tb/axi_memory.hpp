// An AXI4 memory with a latency, and a bandwidth that reads and writes share. Reads go first.
#pragma once

#include <deque>

#include "common.hpp"
#include "dut.hpp"

class AxiMemory {
 public:
  static constexpr uint64_t kWord = 1 << 20;  // `rate` counts 1/kWord of a bus word a cycle

  Bytes bytes;
  uint64_t base = 0;  // the address of `bytes`
  uint64_t latency = 1, rate = 2 * kWord;
  bool stalls = false, awaits_data = false;
  uint32_t read_response = 0, write_response = 0;  // the data moves, whatever they say
  uint64_t now = 0, last_response = 0, words_moved = 0;
  Spells reading, writing;

  void restart() {
    now = credit_ = words_moved = 0;
    w_ready_ = false;
    reading.clear();
    writing.clear();
  }

  bool quiet() const {
    return !r_valid_ && reads_.empty() && writes_.empty() && beats_.empty() && responses_.empty();
  }

  // Before the clock edge.
  void drive(Dut &dut) {
    dut.m_axi_arready = go(kAr);
    // AXI lets a memory wait for data before it takes an address.
    dut.m_axi_awready = go(kAw) && !(awaits_data && beats_.empty());
    dut.m_axi_wready = go(kW) && w_ready_;
    b_valid_ = (go(kB) && !responses_.empty() && responses_.front() <= now) || b_valid_;
    dut.m_axi_bvalid = b_valid_;
    dut.m_axi_rvalid = r_valid_;
    // What is not valid may be anything.
    dut.m_axi_bresp = b_valid_ ? write_response : noise() % 4;
    dut.m_axi_rresp = r_valid_ ? read_response : noise() % 4;
    dut.m_axi_rlast = r_valid_ ? r_last_ : noise() % 2;
    if (r_valid_) std::memcpy(dut.m_axi_rdata.bytes(), &bytes[r_address_], kBusBytes);
    else std::memset(dut.m_axi_rdata.bytes(), noise(), kBusBytes);
  }

  // With the signals settled: takes this cycle's handshakes, and plans the next cycle.
  void sample(const Dut &dut) {
    ar_.check("AR", dut.m_axi_arvalid, dut.m_axi_arready, dut.m_axi_araddr, dut.m_axi_arlen);
    aw_.check("AW", dut.m_axi_awvalid, dut.m_axi_awready, dut.m_axi_awaddr, dut.m_axi_awlen);
    w_.check("W", dut.m_axi_wvalid, dut.m_axi_wready, dut.m_axi_wdata, dut.m_axi_wstrb, dut.m_axi_wlast);
    if (dut.m_axi_arvalid && dut.m_axi_arready) reads_.push_back(burst(dut.m_axi_araddr, dut.m_axi_arlen));
    if (dut.m_axi_awvalid && dut.m_axi_awready) writes_.push_back(burst(dut.m_axi_awaddr, dut.m_axi_awlen));
    if (r_valid_ && dut.m_axi_rready) {
      r_valid_ = false;
      note(reading);
    }
    if (dut.m_axi_wvalid && dut.m_axi_wready) {
      Beat &beat = beats_.emplace_back();
      std::memcpy(beat.data, dut.m_axi_wdata.bytes(), sizeof beat.data);
      std::memcpy(beat.strobes, dut.m_axi_wstrb.bytes(), sizeof beat.strobes);
      beat.last = dut.m_axi_wlast;
      w_ready_ = false;
      note(writing);
    }
    if (b_valid_ && dut.m_axi_bready) {
      b_valid_ = false;
      responses_.pop_front();
      last_response = now;
    }
    while (!writes_.empty() && !beats_.empty()) commit();
    spend_bandwidth();
    ++now;
  }

 private:
  enum Channel { kAr, kR, kAw, kW, kB, kChannels };
  struct Burst { uint64_t address, beats, due; };
  struct Beat { uint8_t data[kBusBytes], strobes[(kBusBytes + 7) / 8]; bool last; };

  bool go(Channel channel) { return !stalls || stalls_[channel].go(now); }

  Burst burst(uint64_t address, uint64_t len) const {
    const uint64_t end = address + (len + 1) * kBusBytes;
    if (address % kBusBytes) fail("a burst is not aligned to the bus");
    if (address / 4096 != (end - 1) / 4096) fail("a burst crosses 4 KB");
    if (address < base || end < address || end - base > bytes.size()) fail("a burst lies outside the data");
    return {address - base, len + 1, now + latency};
  }

  void commit() {
    Burst &burst = writes_.front();
    const Beat &beat = beats_.front();
    for (size_t i = 0; i < kBusBytes; ++i)
      if (beat.strobes[i / 8] >> i % 8 & 1) bytes[burst.address + i] = beat.data[i];
    burst.address += kBusBytes;
    if (beat.last != (--burst.beats == 0)) fail("WLAST does not match AWLEN");
    if (beat.last) {
      responses_.push_back(now + latency);
      writes_.pop_front();
    }
    beats_.pop_front();
  }

  void spend_bandwidth() {
    credit_ = std::min(credit_, kWord) + rate;
    if (go(kR) && !r_valid_ && !reads_.empty() && reads_.front().due <= now + 1 && credit_ >= kWord) {
      Burst &burst = reads_.front();
      credit_ -= kWord;
      r_valid_ = true;
      r_address_ = burst.address;
      r_last_ = --burst.beats == 0;
      burst.address += kBusBytes;
      if (r_last_) reads_.pop_front();
    }
    if (!w_ready_ && credit_ >= kWord) {
      credit_ -= kWord;
      w_ready_ = true;
    }
  }

  void note(Spells &spells) {
    ++words_moved;
    spells.note(now);
  }

  Stalls stalls_[kChannels];
  Offer ar_, aw_, w_;
  std::deque<Burst> reads_, writes_;
  std::deque<Beat> beats_;
  std::deque<uint64_t> responses_;
  uint64_t credit_ = 0, r_address_ = 0;
  bool r_valid_ = false, r_last_ = false, w_ready_ = false, b_valid_ = false;
};
